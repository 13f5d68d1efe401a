/* SPDX-License-Identifier: GPL-2.0 */
/* The events that were counted over the window, always for whole CPUs. */
#ifndef BLOODTEST_COUNTERS_H
#define BLOODTEST_COUNTERS_H

#include "profile/profile.h"

struct counter {
	const char *name;
	const char *missing;	/* why it has no value, or NULL */
	bool by_default;	/* nobody asked for it */
	uint64_t raw;		/* sums over the CPUs */
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t value;		/* each CPU's count, scaled to its time enabled */
	double share;		/* running_ns / enabled_ns */
	const char *unit;	/* of value * scale, or NULL */
	double scale;
	uint32_t nr_cpus;	/* that value covers */
	struct missed_cpu *missed;
	size_t nr_missed;
};

struct counters {
	const char *missing;	/* why nothing was counted, or NULL */
	struct counter *counters;
	size_t nr_counters;
};

/* Never NULL. */
const struct counters *counters_of(const struct checkup *checkup);

#endif
