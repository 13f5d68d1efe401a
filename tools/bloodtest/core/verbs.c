// SPDX-License-Identifier: GPL-2.0
/* The verbs that take, save and read one checkup. */
#include <unistd.h>

#include "accounting/accounts.h"
#include "core/capture.h"
#include "core/cli.h"
#include "core/format.h"
#include "core/save.h"

static const struct format file_format = {
	.name = "file", .binary = true, .render = checkup_write,
};

/* Opens the output first: nobody should wait out a window to hear that it cannot be saved. */
static int produce(const struct format *format, struct checkup *(*get)(char **args), char **args)
{
	int status = STATUS_OK, command;
	struct checkup *checkup;
	struct save save;
	bool done;

	if (save_begin(&save, settings.output, 0600))
		return cli_failed(STATUS_FAILED);
	if (format->binary && isatty(fileno(save.out))) {
		save_abort(&save);
		fail("this output is not for a terminal: add -o FILE");
		return cli_failed(STATUS_USAGE);
	}
	checkup = get(args);
	done = checkup && !format->render(save.out, checkup) && !save_commit(&save);
	save_abort(&save);
	if (done && format->status)
		status = format->status(checkup);
	checkup_free(checkup);

	command = capture_command_status();
	if (!done)
		return cli_failed(command > 0 ? command : STATUS_FAILED);
	return command < 0 || format->status ? status : command;
}

static struct checkup *take(char **args)
{
	return capture_checkup();
}

static int run_default(char **args)
{
	return produce(settings.format ?: &text_format, take, args);
}

DEFINE_VERB(default_verb) = {
	.order = 10, .name = "", .usage = "[OPTIONS] [-- COMMAND]", .run = run_default,
	.help = "Check up on this machine for one second, or for as long as COMMAND runs.",
	.takes = FOR_CAPTURE | FOR_SCOPE | FOR_JUDGING | FOR_REPORT | FOR_FORMAT | FOR_OUTPUT |
		 FOR_COMMAND,
};

static int run_record(char **args)
{
	if (settings.output)
		return produce(&file_format, take, args);
	fail("record needs a file to save to: -o FILE, or -o - for standard output");
	return STATUS_USAGE;
}

DEFINE_VERB(record_verb) = {
	.order = 20, .name = "record", .usage = "-o FILE [OPTIONS] [-- COMMAND]", .run = run_record,
	.help = "Save a checkup, to be read later or elsewhere.",
	.takes = FOR_CAPTURE | FOR_SCOPE | FOR_JUDGING | FOR_OUTPUT | FOR_COMMAND,
};

static int check_scope(const struct checkup *checkup, const char *path)
{
	const struct accounts *accounts = checkup->accounts;
	bool found = !settings.pid;

	for (size_t i = 0; !found && i < accounts->nr_known; i++)
		found = accounts->known[i]->pid == settings.pid;
	if (!found)
		return fail("--pid: there is no process %u in %s; --all lists them", settings.pid,
			    path);
	if (settings.cgroup && !find_cgroup(accounts, settings.cgroup))
		return fail("--cgroup: no cgroup %s has a process in %s; --all lists them",
			    settings.cgroup, path);
	return 0;
}

static struct checkup *read_saved(char **args)
{
	struct checkup *checkup = checkup_read(*args);

	if (!checkup || !check_scope(checkup, *args))
		return checkup;
	checkup_free(checkup);
	return NULL;
}

static int run_report(char **args)
{
	if (settings.output && same_file(settings.output, *args)) {
		fail("-o %s would replace the checkup with its report: choose another name", *args);
		return cli_failed(STATUS_USAGE);
	}
	return produce(settings.format ?: &text_format, read_saved, args);
}

DEFINE_VERB(report_verb) = {
	.order = 30, .name = "report", .usage = "[OPTIONS] FILE", .nr_args = 1, .run = run_report,
	.help = "Read a saved checkup; it needs no privilege and no special kernel.",
	.takes = FOR_SCOPE | FOR_JUDGING | FOR_REPORT | FOR_FORMAT | FOR_OUTPUT,
};

static int set_output(const char *value)
{
	settings.output = value;
	return *value ? 0 : fail("--output needs the name of a file");
}

DEFINE_OPTION(output_option) = {
	.order = 120, .name = "output", .letter = 'o', .value = "FILE", .group = FOR_OUTPUT,
	.help = "write to FILE, whole or not at all, with mode 0600", .set = set_output,
};
