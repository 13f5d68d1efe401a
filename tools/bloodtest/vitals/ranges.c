// SPDX-License-Identifier: GPL-2.0
/* --range, and keeping it with a saved checkup so that its report stays the same. */
#include <stdlib.h>

#include "core/cli.h"
#include "core/text.h"
#include "vitals/ranges.h"

struct saved_range {
	const char *name;
	const char *limit;	/* as it was given */
};

static const struct member range_members[] = {
	MEMBER_TEXT(struct saved_range, name),
	MEMBER_TEXT(struct saved_range, limit),
};

static const struct layout range_layout = LAYOUT("ranges", struct saved_range, range_members);

static const char *given[NR_TESTS];

const struct test *test_find(const char *name, const struct test *hint)
{
	size_t start = hint ? hint - tests : 0;

	for (size_t i = 0; name && i < NR_TESTS; i++) {
		const struct test *test = &tests[(start + i) % NR_TESTS];

		if (!strcmp(test->name, name))
			return test;
	}
	return NULL;
}

static bool in_bytes(const struct test *test)
{
	return test->unit == UNIT_BYTES || test->unit == UNIT_BYTES_PER_SECOND;
}

static bool parse_limit(const struct test *test, const char *text, struct range *range)
{
	size_t digits = strspn(text, "0123456789.");
	double limit;
	char *end;

	if (!strcmp(text, "off")) {
		*range = (struct range){ RANGE_NONE, 0 };
		return true;
	}
	if (in_bytes(test)) {
		limit = read_size(text);
	} else {
		limit = strtod(text, &end);
		if (!digits || end != text + digits ||
		    (*end && (strcmp(end, "%") || test->unit != UNIT_PERCENT)))
			return false;
	}
	if (!(limit <= 1e15))
		return false;
	*range = (struct range){ test->normal.kind ?: RANGE_BELOW, limit };
	return true;
}

static void list_ranges(void)
{
	char range[VITAL_TEXT_SIZE];

	for (const struct test *test = tests; test < tests + NR_TESTS; test++) {
		struct vital vital = { .test = test, .normal = test->normal };

		printf("%-24s %-17s %s\n", test->name, unit_name(test->unit),
		       test->normal.kind ? vital_range(&vital, range) : "any");
	}
}

static int set_range(const char *value)
{
	const char *limit = strchr(value, '=');
	const struct test *test;
	struct range range;
	char name[64];

	if (!strcmp(value, "list")) {
		list_ranges();
		exit(fflush(stdout) ? STATUS_FAILED : STATUS_OK);
	}
	if (!limit)
		return fail("--range %s: give NAME=VALUE, such as cpu_busy=95", value);
	snprintf(name, sizeof(name), "%.*s", (int)(limit++ - value), value);
	test = test_find(name, NULL);
	if (!test)
		return fail("--range: no test is called \"%s\"; see --range list", name);
	if (!parse_limit(test, limit, &range))
		return fail("--range %s: give a number of at least 0 (unit: %s%s), or \"off\"",
			    value, unit_name(test->unit),
			    in_bytes(test) ? "; K, M or G may follow" : "");
	given[test - tests] = limit;
	return 0;
}

DEFINE_OPTION(range_option) = {
	.order = 310,
	.name = "range",
	.value = "NAME=VALUE",
	.help = "change where a test's normal range ends, or switch it \"off\"; \"list\" shows all",
	.group = FOR_JUDGING,
	.set = set_range,
};

void ranges_reset(void)
{
	memset(given, 0, sizeof(given));
}

void ranges_save(struct container *container)
{
	for (int id = 0; id < NR_TESTS; id++) {
		struct saved_range saved = { tests[id].name, given[id] };

		if (given[id])
			container_put(container, &range_layout, &saved);
	}
}

void ranges_load(struct container *container, struct range ranges[NR_TESTS])
{
	size_t count;
	const struct saved_range *saved = container_load(container, &range_layout, &count);

	for (int id = 0; id < NR_TESTS; id++)
		ranges[id] = tests[id].normal;
	for (size_t i = 0; saved && i < count; i++) {
		const struct test *test = test_find(saved[i].name, NULL);

		if (test && saved[i].limit)
			parse_limit(test, saved[i].limit, &ranges[test - tests]);
	}
	for (int id = 0; id < NR_TESTS; id++)
		if (given[id])
			parse_limit(&tests[id], given[id], &ranges[id]);
}
