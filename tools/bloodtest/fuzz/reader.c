// SPDX-License-Identifier: GPL-2.0
/* A saved file, through every format. The checksum is passed over: anybody can mend one. */
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "output/diff/diff.h"
#include "output/sections/sections.h"
#include "output/format.h"

static struct scope scope;

static void compare(const struct checkup *old, const struct checkup *new)
{
	struct diff diff;

	diff_init(&diff, report_new(old, &scope), report_new(new, &scope));
	diff_text(nowhere(), &diff, scope.all);
	diff_json(nowhere(), &diff);
	diff_html(nowhere(), &diff);
	diff_free(&diff);
}

/* What we write, we must be able to read. */
static void save_and_compare(const struct checkup *checkup)
{
	struct buffer file = {};
	struct checkup *again;

	if (!container_serialize(checkup->container, &file)) {
		again = checkup_load(container_open(file.data, file.size, "the copy"), NULL);
		if (!again)
			abort();
		compare(checkup, again);
		checkup_free(again);
	}
	buffer_free(&file);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/* The options come from a field that changes nothing else. */
	const size_t at = offsetof(struct bloodtest_header, checksum);
	u8 options = size > at + 1 ? data[at] : 0;
	static struct buffer first_file;
	struct checkup *checkup, *first;
	struct report *report;

	scope.all = options & 1;
	scope.cgroup = options & 2 ? "/batch.service" : NULL;
	scope.sort = (options >> 5) % (SORT_BLOCKED + 1);
	scope.pid = options & 4 ? data[at + 1] : 0;
	checkup = checkup_load(container_open(data, size, "the input"), NULL);
	if (!checkup)
		return 0;
	report = report_new(checkup, &scope);
	report->show = options & 16 ? 0 : ALL_SECTIONS;
	for (const struct format *format = formats; format->name; format++)
		format->render(nowhere(), report);
	check_format.render(nowhere(), report);
	if (options & 8)
		save_and_compare(checkup);
	if (!first_file.size)
		buffer_add(&first_file, data, size);
	/* Loaded anew each time: a report lives as long as its checkup, so they would pile up. */
	first = checkup_load(container_open(first_file.data, first_file.size, "the first"), NULL);
	compare(first, checkup);
	checkup_free(first);
	checkup_free(checkup);
	return 0;
}
