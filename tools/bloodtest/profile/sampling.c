// SPDX-License-Identifier: GPL-2.0
/* The part that takes a profile: what to sample, how often, and what to do if refused. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sysinfo.h>

#include "core/cli.h"
#include "events/request.h"
#include "profile/profile.h"
#include "profile/streams.h"

/* Prime, so that it keeps step with no tick and no timer. */
#define DEFAULT_HZ	199ULL
#define RATE_LIMIT	"/proc/sys/kernel/perf_event_max_sample_rate"
#define SAMPLE_BYTES	1024
#define PROFILE_FLAGS	(BLOODTEST_START_FREQ | BLOODTEST_START_OVERWRITE | BLOODTEST_START_CGROUP)

static struct {
	bool off;
	bool overwrite;
	u64 hz;
	struct event event;	/* has no name unless -e was given */
} asked;

struct sampling {
	struct event event;
	struct bloodtest_event request;
	const char *missing;
	bool tried_without_stuck;
};

/* NOT_MEASURED on a kernel without perf. */
static u64 rate_limit(void)
{
	char text[32];

	if (read_small_file(AT_FDCWD, RATE_LIMIT, text, sizeof(text)) <= 0)
		return NOT_MEASURED;
	return strtoull(text, NULL, 10);
}

static int set_off(const char *value)
{
	asked.off = true;
	return 0;
}

static int verify_off(void)
{
	if (asked.hz || *asked.event.name || asked.overwrite)
		return fail("--no-profile cannot go with -F, -e or --overwrite");
	return 0;
}

static int set_hz(const char *value)
{
	if (parse_number("-F", value, 1, INT32_MAX, &asked.hz))
		return -1;
	if (asked.hz > rate_limit())
		return fail("-F %llu is above perf's limit of %llu Hz: ask for less, or raise %s",
			    asked.hz, rate_limit(), RATE_LIMIT);
	return 0;
}

static int verify_hz(void)
{
	return asked.event.period ? fail("-F cannot go with an event that has period=") : 0;
}

static int set_event(const char *value)
{
	if (*asked.event.name || value[event_length(value)])
		return fail("-e takes one event to sample; --count takes several");
	return event_option("-e", value, strlen(value), &asked.event);
}

static int set_overwrite(const char *value)
{
	asked.overwrite = true;
	return 0;
}

DEFINE_OPTION(no_profile_option) = {
	.order = 200,
	.name = "no-profile",
	.help = "sample no call stacks",
	.group = FOR_CAPTURE,
	.set = set_off,
	.verify = verify_off,
};

DEFINE_OPTION(frequency_option) = {
	.order = 210,
	.name = "frequency",
	.letter = 'F',
	.value = "HZ",
	.help = "samples a second on each CPU (default: 199, less in a long window)",
	.group = FOR_CAPTURE,
	.set = set_hz,
	.verify = verify_hz,
};

DEFINE_OPTION(event_name_option) = {
	.order = 220,
	.name = "event",
	.letter = 'e',
	.value = "EVENT",
	.help = "sample on this event, as perf spells it (default: cycles, else cpu-clock)",
	.group = FOR_CAPTURE,
	.set = set_event,
};

DEFINE_OPTION(overwrite_option) = {
	.order = 230,
	.name = "overwrite",
	.help = "when the buffers fill, keep the newest samples, not the oldest",
	.group = FOR_CAPTURE,
	.set = set_overwrite,
};

/* The rate at which busy CPUs just fail to fill the quarter of the limit that samples get. */
static u64 fitting_hz(const struct capture *capture)
{
	u64 memory = capture->start.memory_limit;
	struct sysinfo info;

	if (!memory && !sysinfo(&info))
		memory = min((u64)info.totalram * info.mem_unit / 4, BLOODTEST_MAX_MEMORY);
	return memory / 4 / SAMPLE_BYTES * 9 / 10 * NSEC_PER_SEC / capture->duration_ns /
	       get_nprocs();
}

static u64 default_hz(const struct capture *capture)
{
	u64 hz = min(DEFAULT_HZ, rate_limit());

	if (!asked.overwrite && !capture->open_ended)
		hz = min(hz, fitting_hz(capture));
	return max(hz, 1ULL);
}

static void use_generic(struct sampling *sampling, const char *name)
{
	strcpy(sampling->event.name, name);
	generic_event(name, &sampling->event);
	event_request(&sampling->event, &sampling->request);
}

static int profile_prepare(struct capture *capture)
{
	struct sampling *sampling = arena_alloc(&capture->arena, 1, sizeof(*sampling));
	struct bloodtest_start *start = &capture->start;

	capture_state(capture, &profile_part) = sampling;
	if (!capture->kernel || asked.off) {
		sampling->missing = asked.off ? "--no-profile was given" : NEEDS_DEVICE;
		return 0;
	}
	sampling->event = asked.event;
	event_request(&sampling->event, &sampling->request);
	if (!*asked.event.name)
		use_generic(sampling, "cycles");

	start->sample_event = (uintptr_t)&sampling->request;
	start->sample_period = asked.event.period ?: asked.hz ?: default_hz(capture);
	/* On a sick machine the window runs a little long. */
	start->sample_ns = min(capture->duration_ns + capture->duration_ns / 16 + NSEC_PER_SEC,
			       BLOODTEST_MAX_SAMPLE_NS);
	if (!asked.event.period)
		start->flags |= BLOODTEST_START_FREQ;
	if (asked.overwrite)
		start->flags |= BLOODTEST_START_OVERWRITE;
	if (capture->cgroup_fd >= 0) {
		start->flags |= BLOODTEST_START_CGROUP;
		start->cgroup_fd = capture->cgroup_fd;
	}
	events_changed(capture);
	return 0;
}

/* The rest of the checkup is worth having, unless the profile was what the user came for. */
static int give_up(struct capture *capture, struct sampling *sampling, const char *why)
{
	struct bloodtest_start *start = &capture->start;

	if (*asked.event.name)
		return fail("cannot sample '%s': %s. Try --count, or leave out -e",
			    asked.event.name, why);
	sampling->missing = why;
	start->sample_event = 0;
	start->sample_period = 0;
	start->sample_ns = 0;
	start->cgroup_fd = 0;
	start->flags &= ~PROFILE_FLAGS;
	events_changed(capture);
	return 1;
}

/* Either the profile or the stacks of stuck tasks may be what is not permitted. */
static int retry_unpermitted(struct capture *capture, struct sampling *sampling)
{
	if (capture->start.flags & BLOODTEST_START_STUCK) {
		capture->start.flags &= ~BLOODTEST_START_STUCK;
		sampling->tried_without_stuck = true;
		return 1;
	}
	if (sampling->tried_without_stuck)
		capture->start.flags |= BLOODTEST_START_STUCK;
	return give_up(capture, sampling, "not permitted, as when the kernel is locked down");
}

static int profile_retry(struct capture *capture, int error)
{
	struct sampling *sampling = capture_state(capture, &profile_part);

	if (sampling->missing || error == EBUSY || error == EXDEV || error == EBADF ||
	    error == EINTR)
		return 0;
	if (error == EPERM)
		return retry_unpermitted(capture, sampling);
	if (error == ENOMEM)
		return give_up(capture, sampling, "there was no memory for its buffers");
	if (!*asked.event.name && event_is_cycles(&sampling->event)) {
		use_generic(sampling, "cpu-clock");
		return 1;
	}
	if (error == ECANCELED && !event_is_clock(&sampling->event) && !asked.event.period)
		return fail("a rate for '%s' wakes nohz_full CPUs: add period=, or --nohz-full",
			    asked.event.name);
	if (error == EOPNOTSUPP && event_is_clock(&sampling->event))
		return give_up(capture, sampling, NEEDS_PERF);
	return give_up(capture, sampling, event_error(error));
}

/* Each CPU ends with up to a period that no overflow has covered yet. */
static bool was_throttled(struct checkup *checkup, const struct sampling *sampling,
			  const struct saved_profile *saved, u64 longest_period)
{
	u64 period = max(longest_period, saved->fixed_period);
	struct coverage coverage;

	/* A clock counts on while it is in the mode that is left out. */
	if (event_is_clock(&sampling->event) && sampling->event.flags)
		return false;
	if (event_is_clock(&sampling->event) && saved->frequency_hz)
		period = NSEC_PER_SEC / saved->frequency_hz;
	/* Other events come in bursts, so the period under way can be of any length. */
	else if (saved->frequency_hz && !event_is_cycles(&sampling->event))
		return false;
	coverage_load(checkup, &sampling_layout, 0, &coverage);
	return period && measured(coverage.covered) &&
	       coverage.covered + (double)period * coverage.nr_cpus < 0.8 * coverage.raw;
}

static int profile_add(struct capture *capture, struct checkup *checkup)
{
	const struct sampling *sampling = capture_state(capture, &profile_part);
	const struct bloodtest_start *start = &capture->start;
	struct saved_profile saved = {
		.missing = sampling->missing,
		.first_ns = NOT_MEASURED,
		.last_ns = NOT_MEASURED,
	};

	if (!sampling->missing) {
		saved.event = sampling->event.name;
		saved.limit_ns = start->sample_ns;
		if (start->flags & BLOODTEST_START_CGROUP)
			saved.cgroup = settings.cgroup;
		if (start->flags & BLOODTEST_START_FREQ)
			saved.frequency_hz = start->sample_period;
		else
			saved.fixed_period = start->sample_period;
		if (event_is_clock(&sampling->event))
			saved.flags |= PROFILE_CLOCK | PROFILE_CPU_TIME;
		if (event_is_cycles(&sampling->event))
			saved.flags |= PROFILE_CPU_TIME;
		if (was_throttled(checkup, sampling, &saved, profile_resolve(checkup, &saved)))
			saved.flags |= PROFILE_THROTTLED;
	}
	container_put(checkup->container, &saved_profile_layout, &saved);
	return 0;
}

DEFINE_PART(profile_part) = {
	.order = ORDER_PROFILE,
	.name = "profile",
	.prepare = profile_prepare,
	.retry = profile_retry,
	.add = profile_add,
	.load = profile_load,
	.json = profile_json,
	.json_process = profile_json_process,
	.hottest = profile_hottest_label,
};
