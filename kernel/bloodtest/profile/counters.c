// SPDX-License-Identifier: GPL-2.0
/*
 * Events counted over the window. The counts are left unscaled, with the times
 * that say how much of the window each one saw.
 */
#include "counters.h"
#include "event.h"

struct counter_record {
	struct bloodtest_count count;
	u32 event;
} __aligned(8);

static const struct bloodtest_field counter_fields[] = {
	BLOODTEST_COUNT_FIELDS,
	BLOODTEST_FIELD(struct counter_record, u32, event),
};

static const struct bloodtest_layout counter_layout =
	BLOODTEST_LAYOUT("counters", struct counter_record, counter_fields);

struct counters_state {
	struct bloodtest_pages *records;
	/* By counter, then by CPU: NULL if not asked for, or maybe an ERR_PTR(). */
	struct perf_event **events;
	unsigned int nr_events;
};

/* @event is disabled, or is the ERR_PTR() that opening it gave. */
void bloodtest_read_count(struct bloodtest_count *count, int cpu, struct perf_event *event)
{
	count->cpu = cpu;
	if (IS_ERR(event))
		count->error = -PTR_ERR(event);
	else
		count->value = perf_event_read_value(event, &count->enabled_ns, &count->running_ns);
}

static void call_on_events(struct counters_state *state, void (*call)(struct perf_event *event))
{
	for (unsigned int i = 0; i < state->nr_events; i++) {
		if (!IS_ERR_OR_NULL(state->events[i]))
			call(state->events[i]);
		cond_resched();
	}
}

static int counters_prepare(struct bloodtest_checkup *checkup, void *data,
			    const struct bloodtest_config *config)
{
	unsigned int nr_events = config->nr_counters * nr_cpu_ids;
	struct counters_state *state = data;
	int cpu;

	state->events = kvcalloc(nr_events, sizeof(*state->events), BLOODTEST_GFP);
	if (!state->events)
		return -ENOMEM;

	state->nr_events = nr_events;
	for (unsigned int i = 0; i < config->nr_counters; i++) {
		for_each_cpu(cpu, config->counters[i].cpus)
			state->events[i * nr_cpu_ids + cpu] =
				bloodtest_event_open(&config->counters[i], cpu, 0, NULL, NULL);
		if (bloodtest_yield())
			return -EINTR;
	}

	state->records = bloodtest_add_stream(checkup, &counter_layout, -1, nr_events, nr_events);
	return PTR_ERR_OR_ZERO(state->records);
}

static int counters_start(struct bloodtest_checkup *checkup, void *data)
{
	call_on_events(data, perf_event_enable);
	return 0;
}

static int counters_stop(struct bloodtest_checkup *checkup, void *data)
{
	call_on_events(data, perf_event_disable);
	return 0;
}

static void release_event(struct perf_event *event)
{
	perf_event_release_kernel(event);
}

static void counters_release(void *data)
{
	struct counters_state *state = data;

	call_on_events(state, release_event);
	kvfree(state->events);
	state->events = NULL;
	state->nr_events = 0;
}

static int counters_finalize(struct bloodtest_checkup *checkup, void *data)
{
	struct counters_state *state = data;

	for (unsigned int i = 0; i < state->nr_events; i++) {
		struct counter_record *record;

		if (!state->events[i])
			continue;

		record = bloodtest_pages_append(state->records);
		if (record) {
			record->event = i / nr_cpu_ids;
			bloodtest_read_count(&record->count, i % nr_cpu_ids, state->events[i]);
		}
	}
	counters_release(state);
	return 0;
}

const struct bloodtest_collector bloodtest_counters_collector = {
	.size		= sizeof(struct counters_state),
	.prepare	= counters_prepare,
	.start		= counters_start,
	.stop		= counters_stop,
	.finalize		= counters_finalize,
	.cancel		= counters_stop,
	.release	= counters_release,
};
