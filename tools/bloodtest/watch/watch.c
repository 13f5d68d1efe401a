// SPDX-License-Identifier: GPL-2.0
/* bloodtest watch: checkups again and again, keeping the ones that matter. */
#include <errno.h>
#include <stdlib.h>

#include "core/capture.h"
#include "core/cli.h"
#include "core/text.h"
#include "watch/pressure.h"
#include "watch/textfile.h"

#define DAY_NS		(24 * 3600 * NSEC_PER_SEC)
/* A sick machine can refuse a checkup for a while: EBUSY, ENOMEM. */
#define RETRY_NS	NSEC_PER_SEC
#define MAX_RETRIES	30

static struct {
	const char *dir;
	const char *textfile;
	u64 max_size;
	u64 before;
	u64 every_ns;
	u64 again_ns;
	u64 threshold;
	u64 checkups;
	enum severity least;
	bool never_save;
	bool on_pressure;
} options = {
	.dir = "/var/lib/bloodtest",
	.max_size = 100 << 20,
	.before = 3,
	.again_ns = 600 * NSEC_PER_SEC,
	.threshold = 10,
	.checkups = NOT_MEASURED,
	.least = SEVERITY_WARNING,
};

struct watch {
	struct recorder *recorder;	/* either of these may be NULL */
	struct textfile *textfile;
	struct triggers triggers;
	bool failed;			/* something could not be written */
};

static void publish(struct watch *watch, const struct checkup *checkup)
{
	if (watch->textfile && textfile_write(watch->textfile, checkup, watch->recorder))
		watch->failed = true;
}

/* The metrics go first, since the finding may be that the disk for saves has stalled. */
static void handle(struct watch *watch, const struct checkup *checkup)
{
	if (watch->textfile)
		textfile_count(watch->textfile, checkup);
	publish(watch, checkup);
	if (watch->recorder && recorder_add(watch->recorder, checkup, stdout)) {
		watch->failed |= watch->recorder->nr_errors > 0;
		publish(watch, checkup);
	}
}

static u64 next_checkup(u64 began)
{
	return options.on_pressure && !options.every_ns ? NOT_MEASURED : began + options.every_ns;
}

/* Even --on-pressure begins with a checkup: what cannot work should fail now, not at night. */
static int keep_watch(struct watch *watch)
{
	unsigned int retries = 0;
	u64 taken = 0;

	while (!stop_requested()) {
		u64 next = next_checkup(now_ns());
		struct checkup *checkup = capture_checkup();

		if (checkup) {
			retries = 0;
			handle(watch, checkup);
			checkup_free(checkup);
			if (++taken == options.checkups)
				break;
		} else {
			if (!taken)
				return -1;
			if (++retries > MAX_RETRIES)
				return fail("giving up after %u failed checkups in a row", retries);
			if (watch->textfile)
				watch->textfile->nr_failures++;
			next = now_ns() + RETRY_NS;
		}
		if (triggers_wait(&watch->triggers, next))
			return -1;
	}
	return watch->failed ? -1 : 0;
}

static int run_watch(char **args)
{
	static struct recorder recorder;
	static struct textfile textfile;
	struct watch watch = {
		.recorder = options.never_save ? NULL : &recorder,
		.textfile = options.textfile ? &textfile : NULL,
	};
	int error;

	recorder.least = options.least;
	recorder.before = options.before;
	recorder.again_ns = options.again_ns;
	catch_stop_signals();
	if (watch.textfile && textfile_open(&textfile, options.textfile))
		return STATUS_FAILED;
	if (options.on_pressure &&
	    triggers_open(&watch.triggers, settings.cgroup, options.threshold))
		return STATUS_FAILED;

	error = watch.recorder && store_open(&recorder.store, options.dir, options.max_size);
	if (!error)
		error = keep_watch(&watch);
	if (watch.recorder) {
		recorder_forget(&recorder);
		store_close(&recorder.store);
	}
	triggers_close(&watch.triggers);
	return error ? STATUS_FAILED : STATUS_OK;
}

DEFINE_VERB(watch_verb) = {
	.order = 50, .name = "watch", .usage = "[OPTIONS]", .run = run_watch,
	.help = "Check up again and again, and keep the ones that matter.",
	.takes = FOR_CAPTURE | FOR_SCOPE | FOR_JUDGING,
};

static int set_every(const char *value)
{
	return parse_duration("--every", value, MIN_WINDOW_NS, DAY_NS, &options.every_ns);
}

static int verify_every(void)
{
	u64 window_ns = settings.duration_ns ?: DEFAULT_WINDOW_NS;

	if (options.every_ns < window_ns)
		return fail("--every is shorter than a checkup (%s): raise it, or lower -d",
			    show_duration(window_ns).s);
	return 0;
}

DEFINE_OPTION(every_option) = {
	.order = 500, .name = "every", .value = "TIME", .verb = "watch",
	.set = set_every, .verify = verify_every,
	.help = "begin a checkup this often, not back to back",
};

static int set_on_pressure(const char *value)
{
	options.on_pressure = true;
	return 0;
}

DEFINE_OPTION(on_pressure_option) = {
	.order = 501, .name = "on-pressure", .verb = "watch", .set = set_on_pressure,
	.help = "sleep until tasks stall for CPU, memory or I/O, or until --every is due",
};

static int set_threshold(const char *value)
{
	return parse_number("--pressure-threshold", value, 1, 99, &options.threshold);
}

static int verify_threshold(void)
{
	return options.on_pressure ? 0 : fail("--pressure-threshold needs --on-pressure");
}

DEFINE_OPTION(threshold_option) = {
	.order = 502, .name = "pressure-threshold", .value = "PERCENT", .verb = "watch",
	.set = set_threshold, .verify = verify_threshold,
	.help = "how much of two seconds they must stall for (10)",
};

static int set_checkups(const char *value)
{
	return parse_number("--checkups", value, 1, UINT32_MAX, &options.checkups);
}

DEFINE_OPTION(checkups_option) = {
	.order = 503, .name = "checkups", .value = "N", .verb = "watch", .set = set_checkups,
	.help = "stop after so many",
};

static int set_directory(const char *option, const char *value, const char **dir)
{
	*dir = value;
	return *value ? 0 : fail("%s needs the name of a directory", option);
}

static int set_dir(const char *value)
{
	return set_directory("--dir", value, &options.dir);
}

DEFINE_OPTION(dir_option) = {
	.order = 510, .name = "dir", .value = "DIR", .verb = "watch", .set = set_dir,
	.help = "where to save checkups (/var/lib/bloodtest)",
};

static int set_max_size(const char *value)
{
	double size = read_size(value);

	if (!(size >= 64 << 10 && size < 0x1p63))
		return fail("--max-size: '%s' is no size of 64K or more. Give one such as 500M",
			    value);
	options.max_size = size;
	return 0;
}

DEFINE_OPTION(max_size_option) = {
	.order = 511, .name = "max-size", .value = "SIZE", .verb = "watch", .set = set_max_size,
	.help = "remove the oldest saved checkups beyond this (100M)",
};

static int set_save_on(const char *value)
{
	options.never_save = !strcmp(value, "never");
	for (options.least = SEVERITY_NOTE; options.least <= SEVERITY_CRITICAL; options.least++)
		if (options.never_save || !strcmp(value, severity_name(options.least)))
			return 0;
	return fail("--save-on: '%s' is none of note, warning, critical and never", value);
}

static int verify_save_on(void)
{
	if (options.never_save && !options.textfile)
		return fail("with --save-on never and no --textfile, watch has nothing to do");
	return 0;
}

DEFINE_OPTION(save_on_option) = {
	.order = 512, .name = "save-on", .value = "SEVERITY", .verb = "watch",
	.set = set_save_on, .verify = verify_save_on,
	.help = "the least that is saved: note, warning (the default), critical or never",
};

static int set_before(const char *value)
{
	return parse_number("--before", value, 0, MAX_BEFORE, &options.before);
}

DEFINE_OPTION(before_option) = {
	.order = 513, .name = "before", .value = "N", .verb = "watch", .set = set_before,
	.help = "also save so many checkups from before a finding (3)",
};

static int set_again(const char *value)
{
	return parse_duration("--again", value, MIN_WINDOW_NS, DAY_NS, &options.again_ns);
}

DEFINE_OPTION(again_option) = {
	.order = 514, .name = "again", .value = "TIME", .verb = "watch", .set = set_again,
	.help = "while a finding lasts, save it again this often (10m)",
};

static int set_textfile(const char *value)
{
	return set_directory("--textfile", value, &options.textfile);
}

DEFINE_OPTION(textfile_option) = {
	.order = 520, .name = "textfile", .value = "DIR", .verb = "watch", .set = set_textfile,
	.help = "keep DIR/bloodtest.prom up to date, for node_exporter",
};
