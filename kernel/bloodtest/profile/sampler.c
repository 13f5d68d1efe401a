// SPDX-License-Identifier: GPL-2.0
/* Sampling on every CPU, each into a stream of its own on its own node. */
#include <linux/security.h>
#include <linux/timekeeping.h>

#include "event.h"

/* A sampled tracepoint in the allocator must not make a failing refill spin. */
#define REFILL_RETRY_NS	(10 * NSEC_PER_MSEC)

static void refill(struct irq_work *work)
{
	struct bloodtest_sampler_cpu *cpu = container_of(work, typeof(*cpu), refill);

	/* A page at a time, since interrupts may be off. */
	if (bloodtest_pages_reserve(cpu->samples, bloodtest_pages_room(cpu->samples) + 1,
				    BLOODTEST_GFP_NOWAIT))
		WRITE_ONCE(cpu->refill_ns, ktime_get_mono_fast_ns() + REFILL_RETRY_NS);
}

static void overflow(struct perf_event *event, struct perf_sample_data *data,
		     struct pt_regs *regs)
{
	struct bloodtest_sampler_cpu *cpu = event->overflow_handler_context;
	struct bloodtest_sampler *sampler = cpu->sampler;
	struct bloodtest_pages *samples = cpu->samples;
	u64 now = ktime_get_mono_fast_ns();

	/* The owner may be stopped, or may never finish. */
	if (now > sampler->deadline_ns) {
		perf_event_disable_inatomic(event);
		return;
	}
	if (cpu->busy) {
		bloodtest_pages_drop(samples);
		return;
	}

	cpu->busy = true;
	barrier();
	cpu->covered += data->period;
	sampler->take(cpu, now, data->period, regs);
	barrier();
	cpu->busy = false;

	if (bloodtest_pages_room(samples) < sampler->reserve / 2 &&
	    READ_ONCE(samples->nr_pages) < samples->max_pages && now > READ_ONCE(cpu->refill_ns))
		irq_work_queue(&cpu->refill);
}

/**
 * bloodtest_sampler_open - create the events and their streams
 * @checkup: that is being prepared
 * @sampler: to be closed later, even if this fails
 * @config: the event
 *
 * A CPU on which the event does not open keeps the error and has no stream.
 *
 * Return: 0 if it opened on any CPU, or else why not.
 */
int bloodtest_sampler_open(struct bloodtest_checkup *checkup, struct bloodtest_sampler *sampler,
			   const struct bloodtest_event_config *config)
{
	int err, nr;

	err = bloodtest_event_check(config) ?: security_locked_down(LOCKDOWN_PERF);
	if (err)
		return err;

	sampler->cpus = kvcalloc(nr_cpu_ids, sizeof(*sampler->cpus), BLOODTEST_GFP);
	if (!sampler->cpus)
		return -ENOMEM;

	err = -ENODEV;
	for_each_cpu(nr, config->cpus) {
		struct bloodtest_sampler_cpu *cpu = &sampler->cpus[nr];

		cpu->sampler = sampler;
		init_irq_work(&cpu->refill, refill);
		cpu->event = bloodtest_event_open(config, nr, sampler->max_stack, overflow, cpu);
		if (IS_ERR(cpu->event)) {
			/* Any other error says more than that a CPU was passed over. */
			if (err == -ENODEV || err == -ECANCELED)
				err = PTR_ERR(cpu->event);
			continue;
		}

		cpu->samples = bloodtest_add_stream(checkup, sampler->layout, nr,
						    sampler->max_records, sampler->reserve);
		if (IS_ERR(cpu->samples))
			return PTR_ERR(cpu->samples);
		cpu->samples->overwrite = sampler->overwrite;
		err = 0;
	}
	/* To a front end, EBUSY means too many checkups. */
	return err == -EBUSY ? -EAGAIN : err;
}

static void call_on_events(struct bloodtest_sampler *sampler, void (*call)(struct perf_event *))
{
	for (unsigned int cpu = 0; sampler->cpus && cpu < nr_cpu_ids; cpu++)
		if (!IS_ERR_OR_NULL(sampler->cpus[cpu].event))
			call(sampler->cpus[cpu].event);
}

int bloodtest_sampler_start(struct bloodtest_checkup *checkup, void *state)
{
	struct bloodtest_sampler *sampler = state;

	sampler->deadline_ns = checkup->start_ns + (sampler->sample_ns ?: BLOODTEST_MAX_SAMPLE_NS);
	call_on_events(sampler, perf_event_enable);
	return 0;
}

int bloodtest_sampler_stop(struct bloodtest_checkup *checkup, void *state)
{
	call_on_events(state, perf_event_disable);
	return 0;
}

static void release_event(struct perf_event *event)
{
	struct bloodtest_sampler_cpu *cpu = event->overflow_handler_context;

	perf_event_release_kernel(event);
	irq_work_sync(&cpu->refill);
}

/* After this nothing writes to the streams. It can be called again. */
void bloodtest_sampler_close(void *state)
{
	struct bloodtest_sampler *sampler = state;

	call_on_events(sampler, release_event);
	kvfree(sampler->cpus);
	sampler->cpus = NULL;
}
