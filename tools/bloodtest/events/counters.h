/* SPDX-License-Identifier: GPL-2.0 */
/* The events that were counted over the window, always for whole CPUs. */
#ifndef BLOODTEST_COUNTERS_H
#define BLOODTEST_COUNTERS_H

#include "events/coverage.h"

struct counter {
	/* The stream "counter_events" */
	const char *name;
	const char *missing;	/* why it has no value, or NULL */
	const char *unit;	/* or NULL */
	const char *scale;	/* one event in that unit, as a decimal number */

	struct coverage coverage;	/* has the value */
	double amount;		/* the value in that unit, or NAN */
};

struct counters {
	struct counter *counters;	/* NULL if none was recorded */
	size_t nr_counters;
};

extern const struct layout counter_events_layout;
extern const struct part counters_part;

/* Never NULL. */
const struct counters *counters_of(const struct checkup *checkup);

#endif
