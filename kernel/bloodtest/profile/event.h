/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_EVENT_H
#define _BLOODTEST_EVENT_H

#include <linux/cpumask.h>
#include <linux/perf_event.h>

#include "../checkup.h"

/**
 * struct bloodtest_event_config - a perf event to open
 * @type:		as in struct perf_event_attr
 * @config:		likewise: config, config1 and config2
 * @period:		between samples, or 0 to count only
 * @freq:		@period is in Hz
 * @exclude_user:	as in struct perf_event_attr
 * @exclude_kernel:	likewise
 * @skip_nohz_full:	leave those CPUs alone
 * @cpus:		to open it on
 * @max_stack:		frames wanted from perf_callchain(), or 0
 * @limit_ns:		when it is disabled at the latest; 0 for BLOODTEST_MAX_SAMPLE_NS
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
	unsigned int max_stack;
	u64 limit_ns;
};

/**
 * struct bloodtest_count - the count of an event on one CPU; the start of a record
 * @cpu:	which
 * @error:	why there is no count, or 0
 * @generic_error: the same in the numbering of asm-generic, for other machines
 * @value:	not scaled
 * @enabled_ns:	as from perf_event_read_value()
 * @running_ns:	likewise
 */
struct bloodtest_count {
	u32 cpu;
	u32 error;
	u32 generic_error;
	aligned_u64 value;
	u64 enabled_ns;
	u64 running_ns;
};

#define BLOODTEST_COUNT_FIELDS						\
	BLOODTEST_FIELD(struct bloodtest_count, u32, cpu),		\
	BLOODTEST_FIELD(struct bloodtest_count, u32, error),		\
	BLOODTEST_FIELD(struct bloodtest_count, u32, generic_error),	\
	BLOODTEST_FIELD(struct bloodtest_count, u64, value),		\
	BLOODTEST_FIELD_NS(struct bloodtest_count, enabled_ns),		\
	BLOODTEST_FIELD_NS(struct bloodtest_count, running_ns)

int bloodtest_event_check(const struct bloodtest_event_config *config);
void bloodtest_event_ping(struct bloodtest_checkup *checkup,
			  const struct bloodtest_event_config *config);
int bloodtest_event_open(struct bloodtest_checkup *checkup,
			 const struct bloodtest_event_config *config, int cpu,
			 struct bloodtest_count *count, perf_overflow_handler_t handler,
			 void *context);

#endif /* _BLOODTEST_EVENT_H */
