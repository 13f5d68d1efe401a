/* SPDX-License-Identifier: GPL-2.0 */
/* Where and for how long an event was measured, and its count over all those CPUs. */
#ifndef BLOODTEST_COVERAGE_H
#define BLOODTEST_COVERAGE_H

#include "file/profile_streams.h"
#include "model/accounts/accounts.h"

struct missed_cpu {
	u32 cpu;
	const char *reason;
};

/* The three sums are NOT_MEASURED if the event was measured nowhere. */
struct coverage {
	u64 raw;
	u64 value;		/* each CPU's count, scaled up to its time enabled */
	u64 covered;		/* by overflows */
	u64 enabled_ns;		/* these two are over every CPU on which it opened */
	u64 running_ns;
	u32 *cpus;		/* that the sums are over, ascending */
	size_t nr_cpus;
	struct missed_cpu *missed;	/* likewise */
	size_t nr_missed;
};

void coverage_load(struct checkup *checkup, const struct layout *layout, u32 event,
		   struct coverage *coverage);
/* Why an event was measured on no CPU. */
const char *coverage_why_none(const struct coverage *coverage);
/* What perf means by an errno. */
const char *event_error(int error);

#endif
