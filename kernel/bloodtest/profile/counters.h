/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_COUNTERS_H
#define _BLOODTEST_COUNTERS_H

#include "../fields.h"

struct perf_event;

/* The count of an event on one CPU; the start of a record. */
struct bloodtest_count {
	u32 cpu;
	u32 error;
	u64 value;
	u64 enabled_ns;
	u64 running_ns;
};

#define BLOODTEST_COUNT_FIELDS						\
	BLOODTEST_FIELD(struct bloodtest_count, u32, cpu),		\
	BLOODTEST_FIELD(struct bloodtest_count, u32, error),		\
	BLOODTEST_FIELD(struct bloodtest_count, u64, value),		\
	BLOODTEST_FIELD_NS(struct bloodtest_count, enabled_ns),		\
	BLOODTEST_FIELD_NS(struct bloodtest_count, running_ns)

void bloodtest_read_count(struct bloodtest_count *count, int cpu, struct perf_event *event);

#endif /* _BLOODTEST_COUNTERS_H */
