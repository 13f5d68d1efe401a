// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "lib/units.h"
#include "model/vitals/ranges.h"

const struct metric *metric_find(const char *name, const struct metric *hint)
{
	size_t start = hint ? hint - metrics : 0;

	for (size_t i = 0; name && i < NR_METRICS; i++) {
		const struct metric *metric = &metrics[(start + i) % NR_METRICS];

		if (!strcmp(metric->name, name))
			return metric;
	}
	return NULL;
}

bool in_bytes(const struct metric *metric)
{
	return metric->unit == UNIT_BYTES || metric->unit == UNIT_BYTES_PER_SECOND;
}

bool parse_limit(const struct metric *metric, const char *text, struct range *range)
{
	size_t digits = strspn(text, "0123456789.");
	double limit;
	char *end;

	if (!strcmp(text, "off")) {
		*range = (struct range){ RANGE_NONE, 0 };
		return true;
	}
	if (in_bytes(metric)) {
		limit = read_size(text);
	} else {
		limit = strtod(text, &end);
		if (!digits || end != text + digits ||
		    (*end && (strcmp(end, "%") || metric->unit != UNIT_PERCENT)))
			return false;
	}
	if (!(limit <= 1e15))
		return false;
	*range = (struct range){ metric->normal.kind ?: RANGE_BELOW, limit };
	return true;
}

void ranges_save(struct container *container, const char *const *given)
{
	for (int id = 0; id < NR_METRICS; id++) {
		struct saved_range saved = { metrics[id].name, given[id] };

		if (given[id])
			container_put(container, &range_layout, &saved);
	}
}

void ranges_load(struct container *container, const char *const *given,
		 struct range ranges[NR_METRICS])
{
	size_t count;
	const struct saved_range *saved = container_load(container, &range_layout, &count);

	for (int id = 0; id < NR_METRICS; id++)
		ranges[id] = metrics[id].normal;
	for (size_t i = 0; saved && i < count; i++) {
		const struct metric *metric = metric_find(saved[i].name, NULL);

		if (metric && saved[i].limit)
			parse_limit(metric, saved[i].limit, &ranges[metric - metrics]);
	}
	for (int id = 0; given && id < NR_METRICS; id++)
		if (given[id])
			parse_limit(&metrics[id], given[id], &ranges[id]);
}
