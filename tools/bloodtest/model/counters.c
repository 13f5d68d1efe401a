// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "model/counters.h"

int counters_load(struct checkup *checkup)
{
	struct counters *counters = arena_alloc(checkup->arena, 1, sizeof(*counters));

	checkup->counters = counters;
	counters->counters = container_load_sized(checkup->container, &counter_events_layout,
						  sizeof(struct counter), &counters->nr_counters);
	if (counters->nr_counters > BLOODTEST_MAX_COUNTERS)
		return fail("the checkup is damaged: it has more than %d counters",
			    BLOODTEST_MAX_COUNTERS);

	for (size_t i = 0; i < counters->nr_counters; i++) {
		struct counter *counter = &counters->counters[i];

		counter->name = counter->name ?: "";
		counter->amount = NAN;
		coverage_load(checkup, &counters_layout, i, &counter->coverage);
		if (!counter->coverage.nr_cpus) {
			if (!counter->missing)
				counter->missing = coverage_why_none(&counter->coverage);
			continue;
		}
		counter->missing = NULL;
		if (counter->unit && counter->scale)
			counter->amount = counter->coverage.value * strtod(counter->scale, NULL);
	}
	return 0;
}
