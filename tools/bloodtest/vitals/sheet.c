// SPDX-License-Identifier: GPL-2.0
/* Collecting vitals, and judging them against their ranges. */
#include <string.h>

#include "sheet.h"

static const double unit_scale[] = {
	[UNIT_COUNT] = 1,
	[UNIT_PERCENT] = 100,
	[UNIT_PER_SECOND] = 1e9,
	[UNIT_BYTES] = 1,
	[UNIT_BYTES_PER_SECOND] = 1e9,
	[UNIT_MILLISECONDS] = 1,
};

#define FIRST_ROOM	4

void *make_room(struct arena *arena, void *array, size_t count, size_t size)
{
	if (!count)
		return arena_alloc(arena, FIRST_ROOM, size);
	if (count < FIRST_ROOM || count & (count - 1))
		return array;
	return memcpy(arena_alloc(arena, 2 * count, size), array, count * size);
}

static struct vital *append(struct sheet *sheet, enum test_id id, const char *subject)
{
	sheet->list = make_room(sheet->arena, sheet->list, sheet->count, sizeof(*sheet->list));
	sheet->list[sheet->count] = (struct vital){ .test = &tests[id], .subject = subject };
	return &sheet->list[sheet->count++];
}

void sheet_add(struct sheet *sheet, enum test_id id, const char *subject, u64 amount,
	       u64 base)
{
	struct vital *vital = append(sheet, id, subject);

	vital->amount = amount;
	vital->base = base;
	/* Of no packets, none was dropped. */
	vital->value = base ? unit_scale[tests[id].unit] * amount / base : 0;
}

void sheet_add_missing(struct sheet *sheet, enum test_id id, const char *subject,
		       const char *reason)
{
	struct vital *vital = append(sheet, id, subject);

	vital->status = VITAL_NOT_MEASURED;
	vital->reason = reason;
}

const struct vital *sheet_find(const struct sheet *sheet, enum test_id id)
{
	for (size_t i = 0; i < sheet->count; i++)
		if (sheet->list[i].test == &tests[id])
			return vital_measured(&sheet->list[i]) ? &sheet->list[i] : NULL;
	return NULL;
}

static int worst_first(const void *left, const void *right)
{
	const struct vital *a = left, *b = right;

	if (a->test != b->test)
		return a->test < b->test ? -1 : 1;
	if (vital_measured(a) != vital_measured(b))
		return vital_measured(a) ? -1 : 1;
	if (a->value != b->value)
		return (a->value > b->value) != (a->test->normal.kind == RANGE_ABOVE) ? -1 : 1;
	return strverscmp(a->subject ?: "", b->subject ?: "");
}

void sheet_sort(struct sheet *sheet)
{
	sort(sheet->list, sheet->count, sizeof(*sheet->list), worst_first);
}

void sheet_judge(struct sheet *sheet, struct vitals *vitals)
{
	size_t at = 0;

	for (size_t i = 0; i < sheet->count; i++) {
		struct vital *vital = &sheet->list[i];

		vital->normal = vitals->ranges[vital->test - tests];
		if (!vital_measured(vital))
			continue;
		if (vital->normal.kind == RANGE_BELOW && vital->value >= vital->normal.limit)
			vital->status = VITAL_HIGH;
		else if (vital->normal.kind == RANGE_ABOVE && vital->value <= vital->normal.limit)
			vital->status = VITAL_LOW;
	}
	sheet_sort(sheet);

	for (int id = 0; id <= NR_TESTS; id++) {
		while (at < sheet->count && sheet->list[at].test - tests < id)
			at++;
		vitals->first[id] = at;
	}
	vitals->list = sheet->list;
	vitals->count = sheet->count;
	vitals->errors = sheet->errors;
	vitals->nr_errors = sheet->nr_errors;
	vitals->victims = sheet->victims;
	vitals->nr_victims = sheet->nr_victims;
}

const struct vital *vitals_find(const struct vitals *vitals, enum test_id id, const char *subject)
{
	for_each_vital(vital, vitals, id)
		if (!subject || (vital->subject && !strcmp(vital->subject, subject)))
			return vital;
	return NULL;
}
