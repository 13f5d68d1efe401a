// SPDX-License-Identifier: GPL-2.0
/* bloodtest diff OLD NEW */
#include "core/cli.h"
#include "core/format.h"
#include "core/save.h"
#include "diff/diff.h"

static int write_diff(const struct checkup *old, const struct checkup *new, bool all)
{
	struct diff diff;
	struct save save;

	if (save_begin(&save, settings.output, 0600))
		return -1;
	diff_init(&diff, old, new);
	if (settings.format == &json_format)
		diff_json(save.out, &diff);
	else
		diff_text(save.out, &diff, all);
	diff_free(&diff);
	return save_commit(&save);
}

static int run_diff(char **args)
{
	const struct format *format = settings.format ?: &text_format;
	struct checkup *old, *new;
	bool all = settings.all;
	int error = -1;

	if (format != &text_format && format != &json_format) {
		fail("diff has no format %s: choose text or json", format->name);
		return STATUS_USAGE;
	}
	for (enum side side = 0; side < NR_SIDES && settings.output; side++) {
		if (same_file(settings.output, args[side])) {
			fail("-o would replace the checkup %s: name another file", args[side]);
			return STATUS_USAGE;
		}
	}

	settings.all = true;
	old = checkup_read(args[0]);
	if (!old)
		return STATUS_FAILED;
	new = checkup_read(args[1]);
	if (new) {
		error = write_diff(old, new, all);
		checkup_free(new);
	}
	checkup_free(old);
	return error ? STATUS_FAILED : STATUS_OK;
}

DEFINE_VERB(diff_verb) = {
	.order = 40, .name = "diff", .usage = "[OPTIONS] OLD NEW", .nr_args = 2, .run = run_diff,
	.help = "Show what changed most between two saved checkups.",
	.takes = FOR_SCOPE | FOR_JUDGING | FOR_FORMAT | FOR_OUTPUT,
};
