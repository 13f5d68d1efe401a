// SPDX-License-Identifier: GPL-2.0
/* A saved file, through every format. The checksum is passed over: anybody can mend one. */
#include <stdlib.h>

#include "core/cli.h"
#include "core/format.h"
#include "diff/diff.h"
#include "fuzz/fuzz.h"

static void compare(const struct checkup *old, const struct checkup *new)
{
	struct diff diff;

	diff_init(&diff, old, new);
	diff_text(nowhere(), &diff, settings.all);
	diff_json(nowhere(), &diff);
	diff_free(&diff);
}

/* What we write, we must be able to read. */
static void save_and_compare(const struct checkup *checkup)
{
	struct buffer file = {};
	struct checkup *again;

	if (!container_serialize(checkup->container, &file)) {
		again = checkup_load(container_open(file.data, file.size, "the copy"));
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
	static struct checkup *first;
	struct checkup *checkup;

	settings.all = options & 1;
	settings.cgroup = options & 2 ? "/batch.service" : NULL;
	settings.pid = options & 4 ? data[at + 1] : 0;
	checkup = checkup_load(container_open(data, size, "the input"));
	if (!checkup)
		return 0;
	for_each_entry(format, format)
		format->render(nowhere(), checkup);
	if (options & 8)
		save_and_compare(checkup);
	if (first) {
		compare(first, checkup);
	} else {
		static struct buffer kept;

		buffer_add(&kept, data, size);
		first = checkup_load(container_open(kept.data, size, "the first input"));
	}
	checkup_free(checkup);
	return 0;
}
