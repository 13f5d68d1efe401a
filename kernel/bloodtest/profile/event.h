/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_EVENT_H
#define _BLOODTEST_EVENT_H

#include <linux/cpumask.h>
#include <linux/irq_work.h>
#include <linux/perf_event.h>

#include "../checkup.h"

/**
 * struct bloodtest_event_config - the parts of a perf event that a user may choose
 * @type:		as in struct perf_event_attr
 * @config:		likewise: config, config1 and config2
 * @period:		between samples, or 0 to count only
 * @freq:		@period is in Hz
 * @exclude_user:	as in struct perf_event_attr
 * @exclude_kernel:	likewise
 * @skip_nohz_full:	leave those CPUs alone
 * @cpus:		to open it on
 */
struct bloodtest_event_config {
	u32 type;
	u64 config[3];
	u64 period;
	bool freq;
	bool exclude_user;
	bool exclude_kernel;
	bool skip_nohz_full;
	const struct cpumask *cpus;
};

struct bloodtest_sampler;

/**
 * struct bloodtest_sampler_cpu - one CPU's part of a sampler
 * @sampler:	the whole
 * @event:	NULL if it was not asked for or is closed; else it may be an ERR_PTR()
 * @samples:	its stream
 * @refill:	grows @samples, which an NMI cannot
 * @refill_ns:	when to try that again after a failure
 * @busy:	a sample is being taken; software events can nest
 * @covered:	the sum of the periods
 * @idle:	overflows left out because the CPU was idle
 * @filtered:	overflows left out for their cgroup
 *
 * Only the event's overflow handler and @refill write to this while it samples.
 */
struct bloodtest_sampler_cpu {
	struct bloodtest_sampler *sampler;
	struct perf_event *event;
	struct bloodtest_pages *samples;
	struct irq_work refill;
	u64 refill_ns;
	bool busy;
	u64 covered;
	u64 idle;
	u64 filtered;
} ____cacheline_aligned;

/**
 * struct bloodtest_sampler - an event that fills a stream on each CPU
 * @layout:	of a sample
 * @take:	appends one; it may be in an NMI
 * @max_records: for each CPU
 * @reserve:	records to have room for; the stream is refilled when half are used
 * @max_stack:	frames that perf_callchain() should give @take, or 0
 * @sample_ns:	how long to sample at most, or 0 for BLOODTEST_MAX_SAMPLE_NS
 * @overwrite:	keep the newest samples, not the oldest
 * @deadline_ns: when sampling ends by itself
 * @cpus:	by number
 *
 * The user sets the fields up to @overwrite.
 */
struct bloodtest_sampler {
	const struct bloodtest_layout *layout;
	void (*take)(struct bloodtest_sampler_cpu *cpu, u64 now, u64 period, struct pt_regs *regs);
	u64 max_records;
	unsigned long reserve;
	unsigned int max_stack;
	u64 sample_ns;
	bool overwrite;
	u64 deadline_ns;
	struct bloodtest_sampler_cpu *cpus;
};

int bloodtest_event_check(const struct bloodtest_event_config *config);
struct perf_event *bloodtest_event_open(const struct bloodtest_event_config *config, int cpu,
					unsigned int max_stack, perf_overflow_handler_t handler,
					void *context);

int bloodtest_sampler_open(struct bloodtest_checkup *checkup, struct bloodtest_sampler *sampler,
			   const struct bloodtest_event_config *config);
/* These take a state that begins with a sampler, and so can be a collector's operations. */
int bloodtest_sampler_start(struct bloodtest_checkup *checkup, void *state);
int bloodtest_sampler_stop(struct bloodtest_checkup *checkup, void *state);
void bloodtest_sampler_close(void *state);

#endif /* _BLOODTEST_EVENT_H */
