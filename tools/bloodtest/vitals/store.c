// SPDX-License-Identifier: GPL-2.0
/* The streams "vitals", "kernel_errors" and "oom_victims". */
#include "vitals/derive.h"
#include "vitals/ranges.h"
#include "vitals/store.h"

struct saved_vital {
	const char *name;
	const char *subject;
	const char *reason;
	u64 amount;
	u64 base;
};

static const struct member vital_members[] = {
	MEMBER_TEXT(struct saved_vital, name),
	MEMBER_TEXT(struct saved_vital, subject),
	MEMBER_TEXT(struct saved_vital, reason),
	MEMBER(struct saved_vital, amount),
	MEMBER(struct saved_vital, base),
};

static const struct member error_members[] = {
	MEMBER(struct kernel_error, age_ns),
	MEMBER_TEXT(struct kernel_error, text),
};

static const struct member victim_members[] = {
	MEMBER(struct oom_victim, age_ns),
	MEMBER(struct oom_victim, pid),
	MEMBER_TEXT(struct oom_victim, comm),
	MEMBER_TEXT(struct oom_victim, cgroup),
};

static const struct layout vital_layout = LAYOUT("vitals", struct saved_vital, vital_members);
static const struct layout error_layout =
	LAYOUT("kernel_errors", struct kernel_error, error_members);
static const struct layout victim_layout = LAYOUT("oom_victims", struct oom_victim, victim_members);

void sheet_save(struct sheet *sheet, struct container *container)
{
	struct stream *stream = container_add(container, &vital_layout);

	/* In this order, loading finds each name at once. */
	sheet_sort(sheet);
	for (const struct vital *vital = sheet->list; vital < sheet->list + sheet->count; vital++) {
		struct saved_vital saved = {
			vital->test->name, vital->subject, vital->reason, vital->amount, vital->base
		};

		stream_put(stream, &saved);
	}
	for (size_t i = 0; i < sheet->nr_errors; i++)
		container_put(container, &error_layout, &sheet->errors[i]);
	for (size_t i = 0; i < sheet->nr_victims; i++)
		container_put(container, &victim_layout, &sheet->victims[i]);
	ranges_save(container);
}

/* Returns whether the checkup has vitals at all. */
static bool load_saved(struct container *container, struct sheet *sheet)
{
	size_t count;
	const struct saved_vital *saved = container_load(container, &vital_layout, &count);
	const struct test *test = NULL;

	for (size_t i = 0; saved && i < count; i++) {
		const char *subject;

		test = test_find(saved[i].name, test);
		if (!test)
			continue;
		subject = test->subject ? saved[i].subject : NULL;
		if (saved[i].reason || !measured(saved[i].amount) || !measured(saved[i].base) ||
		    (test->subject && !subject))
			sheet_add_missing(sheet, test - tests, subject,
					  saved[i].reason ?: "not recorded");
		else
			sheet_add(sheet, test - tests, subject, saved[i].amount, saved[i].base);
	}
	return saved;
}

static void load_log(struct container *container, struct sheet *sheet)
{
	sheet->errors = container_load(container, &error_layout, &sheet->nr_errors);
	for (size_t i = 0; i < sheet->nr_errors; i++)
		sheet->errors[i].text = sheet->errors[i].text ?: "";
	sheet->victims = container_load(container, &victim_layout, &sheet->nr_victims);
	for (size_t i = 0; i < sheet->nr_victims; i++)
		sheet->victims[i].comm = sheet->victims[i].comm ?: "";
}

/* An essential test is never just left out; without the stream, none is. */
static void add_absent(struct sheet *sheet, bool has_stream)
{
	bool present[NR_TESTS] = {};

	for (size_t i = 0; i < sheet->count; i++)
		present[sheet->list[i].test - tests] = true;
	for (int id = 0; id < NR_TESTS; id++)
		if (!present[id] && (!has_stream || tests[id].flags & TEST_ESSENTIAL))
			sheet_add_missing(sheet, id, NULL, "not recorded");
}

struct vitals *vitals_load(const struct checkup *checkup)
{
	struct vitals *vitals = arena_alloc(checkup->arena, 1, sizeof(*vitals));
	struct sheet sheet = { .arena = checkup->arena };
	bool has_stream = load_saved(checkup->container, &sheet);

	load_log(checkup->container, &sheet);
	derive_vitals(checkup, &sheet);
	add_absent(&sheet, has_stream);
	ranges_load(checkup->container, vitals->ranges);
	sheet_judge(&sheet, vitals);
	return vitals;
}
