/* SPDX-License-Identifier: GPL-2.0 */
/* The ranges in force: the table's, then those saved with a checkup, then --range. */
#ifndef BLOODTEST_RANGES_H
#define BLOODTEST_RANGES_H

#include "model/vitals/vitals.h"

/* NULL if there is none. The search starts at @hint, which may be NULL. */
const struct metric *metric_find(const char *name, const struct metric *hint);

bool in_bytes(const struct metric *metric);
/* What follows the "=" of --range. */
bool parse_limit(const struct metric *metric, const char *text, struct range *range);

/* @given is as for checkup_load(). A checkup keeps it, so that its report stays the same. */
void ranges_save(struct container *container, const char *const *given);
void ranges_load(struct container *container, const char *const *given,
		 struct range ranges[NR_METRICS]);

#endif
