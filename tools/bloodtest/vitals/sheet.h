/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sheet holds vitals as they are measured and saved: two whole numbers each,
 * with no range applied, so that a saved checkup can be judged afresh.
 */
#ifndef BLOODTEST_SHEET_H
#define BLOODTEST_SHEET_H

#include "vitals.h"

/* How far back "recent" goes, in the kernel's log */
#define RECENT_NS	300000000000ULL

/* Starts as { .arena = ... }. Text is not copied: it must last as long as the arena. */
struct sheet {
	struct arena *arena;
	struct vital *list;
	size_t count;
	struct kernel_error *errors;
	size_t nr_errors;
	struct oom_victim *victims;
	size_t nr_victims;
};

/*
 * The value is @amount / @base: times 100 for a percentage, and with @base in
 * nanoseconds for a rate.
 */
void sheet_add(struct sheet *sheet, enum test_id id, const char *subject, u64 amount,
	       u64 base);
void sheet_add_missing(struct sheet *sheet, enum test_id id, const char *subject,
		       const char *reason);

/* The first result of a test, if it was measured. Good until the next is added. */
const struct vital *sheet_find(const struct sheet *sheet, enum test_id id);
void sheet_sort(struct sheet *sheet);

/* Applies vitals->ranges and sorts. @vitals points into @sheet from then on. */
void sheet_judge(struct sheet *sheet, struct vitals *vitals);

/* Room for one more in an array that only this function has ever allocated. */
void *make_room(struct arena *arena, void *array, size_t count, size_t size);

#endif /* BLOODTEST_SHEET_H */
