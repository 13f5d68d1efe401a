/* SPDX-License-Identifier: GPL-2.0 */
/* The ranges in force: the table's, then those saved with a checkup, then --range. */
#ifndef BLOODTEST_RANGES_H
#define BLOODTEST_RANGES_H

#include "core/container.h"
#include "vitals/vitals.h"

/* NULL if there is none. The search starts at @hint, which may be NULL. */
const struct test *test_find(const char *name, const struct test *hint);

void ranges_save(struct container *container);
void ranges_load(struct container *container, struct range ranges[NR_TESTS]);
/* Forgets every --range. */
void ranges_reset(void);

#endif /* BLOODTEST_RANGES_H */
