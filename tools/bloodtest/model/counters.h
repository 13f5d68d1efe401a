/* SPDX-License-Identifier: GPL-2.0 */
/* The events that were counted over the window, always for whole CPUs. */
#ifndef BLOODTEST_COUNTERS_H
#define BLOODTEST_COUNTERS_H

#include "model/coverage.h"

struct counter {
	struct counter_record;
	struct coverage coverage;	/* has the value */
	double amount;		/* the value in that unit, or NAN */
};

struct counters {
	struct counter *counters;	/* NULL if none was recorded */
	size_t nr_counters;
};

/* Sets checkup->counters. 0 or fail(). */
int counters_load(struct checkup *checkup);

#endif
