// SPDX-License-Identifier: GPL-2.0
/* One checkup, from choosing its source to handing over its models. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "core/cli.h"
#include "core/source.h"

/* A window that is longer than this shows its progress. */
#define QUIET_NS	(2 * NSEC_PER_SEC)

struct cost {
	u64 cpu_ns;
};

static const struct member cost_members[] = { MEMBER(struct cost, cpu_ns) };
static const struct layout cost_layout = LAYOUT("cost", struct cost, cost_members);

/* CPU time that is no part of this checkup's cost: earlier ones', and the command's. */
static u64 not_ours_ns;
static bool taken_before;

static u64 children_ns(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NSEC_PER_SEC +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NSEC_PER_USEC;
}

static u64 own_ns(void)
{
	struct timespec own;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
	return own.tv_sec * NSEC_PER_SEC + own.tv_nsec;
}

static int add_cost(struct capture *capture, struct checkup *checkup)
{
	u64 spent = own_ns() + children_ns();

	container_put(checkup->container, &cost_layout,
		      &(struct cost){ spent - min(spent, not_ours_ns) });
	return 0;
}

static int load_cost(struct checkup *checkup)
{
	size_t count;
	const struct cost *cost = container_load(checkup->container, &cost_layout, &count);

	if (count)
		checkup->cost_ns = cost->cpu_ns;
	return 0;
}

DEFINE_PART(cost_part) = {
	.order = ORDER_COST, .name = "cost", .add = add_cost, .load = load_cost,
};

static bool in_foreground(void)
{
	const char *term = getenv("TERM");

	return tcgetpgrp(STDERR_FILENO) == getpgrp() && !(term && !strcmp(term, "dumb"));
}

/* Returns what ended the window. */
static const char *sleep_through(const struct capture *capture, u64 start, struct about *about)
{
	bool progress = (settings.verb && (settings.verb->takes & FOR_COMMAND)) &&
			!settings.command && capture->duration_ns > QUIET_NS && in_foreground();
	u64 end = start + capture->duration_ns, now;
	const char *ended_by = "time";

	while ((now = now_ns()) < end) {
		u64 seconds = (now - start) / NSEC_PER_SEC;

		if (settings.command && command_poll() >= 0) {
			about->command_status = command_poll();
			return stop_requested() ? "signal" : "command";
		}
		if (stop_requested()) {
			ended_by = "signal";
			break;
		}
		if (progress) {
			fprintf(stderr, "\rMeasuring: %llu of %llu s. Ctrl-C ends it early.",
				seconds, (capture->duration_ns - 1) / NSEC_PER_SEC + 1);
			fflush(stderr);
		}
		wait_until(progress ? min(end, start + (seconds + 1) * NSEC_PER_SEC) : end,
			   NULL, 0);
	}
	if (progress) {
		fputs("\r\033[K", stderr);
		fflush(stderr);
	}
	return ended_by;
}

static int hold_window(const struct capture *capture, struct about *about)
{
	u64 start = now_ns(), before = children_ns();
	pid_t pid = settings.command ? command_start(settings.command) : 0;

	if (pid < 0)
		return -1;
	about->command_pid = pid;
	about->ended_by = sleep_through(capture, start, about);
	not_ours_ns += children_ns() - before;
	return 0;
}

static void put_about(struct container *container, struct about about)
{
	time_t when = container->header.realtime_ns / NSEC_PER_SEC;
	struct utsname names = {};
	struct tm local = {};

	uname(&names);
	localtime_r(&when, &local);
	about.hostname = names.nodename;
	about.release = names.release;
	about.machine = names.machine;
	about.utc_offset = local.tm_gmtoff;
	container_put(container, &about_layout, &about);
}

static struct container *measure(struct capture *capture, const struct data_source *source,
				 void *state, struct about *about)
{
	struct container *container;

	if (open_scope(capture))
		return NULL;
	for_each_entry(part, part) {
		if (part->prepare && part->prepare(capture))
			return NULL;
	}
	for_each_entry(part, part) {
		if (part->before)
			part->before(capture);
	}
	if (source->start(capture, state) || hold_window(capture, about))
		return NULL;
	container = source->finish(capture, state);
	if (!container)
		return NULL;
	for_each_entry(part, part) {
		if (part->after)
			part->after(capture);
	}
	put_about(container, *about);
	return container;
}

static struct container *from_best_source(struct capture *capture, struct about *about)
{
	const char *reason = "there is no such source", *advice = "see --help";

	for_each_entry(data_source, source) {
		struct container *container;
		void *state;

		if (settings.source == (source->kernel ? SOURCE_PROC : SOURCE_KERNEL))
			continue;
		state = source->open(capture, &reason, &advice);
		if (!state) {
			about->source_reason = reason;
			continue;
		}
		about->source = source->name;
		capture->kernel = source->kernel;
		container = measure(capture, source, state, about);
		source->close(state);
		return container;
	}
	fail("%s: %s%s", reason, advice,
	     settings.source == SOURCE_KERNEL ? ", or use --source proc" : "");
	return NULL;
}

struct checkup *capture_checkup(void)
{
	struct capture capture = {
		.duration_ns = settings.duration_ns ?:
			       settings.command ? MAX_WINDOW_NS : DEFAULT_WINDOW_NS,
		.open_ended = settings.command && !settings.duration_ns,
		.start = {
			.size = sizeof(capture.start),
			.event_size = sizeof(struct bloodtest_event),
		},
		.cgroup_fd = -1,
	};
	struct about about = {
		.tool_version = TOOL_VERSION,
		.asked_ns = capture.duration_ns,
		.tool_pid = getpid(),
		.scope_pid = settings.pid,
		.scope_cgroup = settings.cgroup,
	};
	struct checkup *checkup = NULL;
	struct container *container;

	/* The first checkup also pays for starting the tool. */
	not_ours_ns = children_ns() + (taken_before ? own_ns() : 0);
	taken_before = true;
	catch_stop_signals();
	about.cgroups = cgroup_survey();
	container = from_best_source(&capture, &about);
	if (container)
		checkup = checkup_build(container, &capture);

	for_each_entry(part, part) {
		if (part->cleanup)
			part->cleanup(&capture);
	}
	if (capture.cgroup_fd >= 0)
		close(capture.cgroup_fd);
	arena_free(&capture.arena);
	return checkup;
}

static int set_duration(const char *value)
{
	return parse_duration("--duration", value, MIN_WINDOW_NS, MAX_WINDOW_NS,
			      &settings.duration_ns);
}

DEFINE_OPTION(duration_option) = {
	.order = 110, .name = "duration", .letter = 'd', .value = "TIME", .group = FOR_CAPTURE,
	.help = "the window, from 10ms to 1h; 1s by default", .set = set_duration,
};

static int set_source(const char *value)
{
	static const char *const names[] = {
		[SOURCE_AUTO] = "auto", [SOURCE_KERNEL] = "kernel", [SOURCE_PROC] = "proc",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(value, names[i])) {
			settings.source = i;
			return 0;
		}
	}
	return fail("--source: \"%s\" is not auto, kernel or proc", value);
}

DEFINE_OPTION(source_option) = {
	.order = 180, .name = "source", .value = "SOURCE", .group = FOR_CAPTURE, .set = set_source,
	.help = "kernel, proc, or auto (the default), which falls back on /proc",
};
