// SPDX-License-Identifier: GPL-2.0
/* What becomes of a request on kernels and machines that refuse parts of it. */
#include <errno.h>
#include <linux/perf_event.h>

#include "core/capture.h"
#include "events/counters.h"
#include "profile/profile.h"
#include "profile/streams.h"
#include "profile/stuck.h"
#include "tests/fake.h"

static const struct part *const parts[] = { &profile_part, &counters_part, &stuck_part };
static struct capture capture;
static struct checkup *checkup;

static bool on_hardware(const struct bloodtest_start *start)
{
	const struct bloodtest_event *event = (void *)(uintptr_t)start->sample_event;

	return event && event->type == PERF_TYPE_HARDWARE;
}

static int with_a_pmu(const struct bloodtest_start *start)
{
	return 0;
}

static int without_a_pmu(const struct bloodtest_start *start)
{
	return on_hardware(start) ? -ENOENT : 0;
}

static int without_perf(const struct bloodtest_start *start)
{
	if (start->sample_event || start->nr_counters)
		return -EOPNOTSUPP;
	return start->sample_period || (start->flags & ~BLOODTEST_START_STUCK) ? -EINVAL : 0;
}

static int locked_down(const struct bloodtest_start *start)
{
	return start->sample_event ? -EPERM : 0;
}

static int out_of_memory(const struct bloodtest_start *start)
{
	return start->sample_event ? -ENOMEM : 0;
}

static int crowded(const struct bloodtest_start *start)
{
	return -EBUSY;
}

/* Returns the error that no part could get round, or else leaves a checkup. */
static int start_on(int (*kernel)(const struct bloodtest_start *start))
{
	struct checkup *taken;
	int error;

	capture = (struct capture){ .kernel = kernel, .duration_ns = MS(1000), .cgroup_fd = -1 };
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		assert_int_equal(parts[i]->prepare(&capture), 0);
	for (int tries = 0; kernel && (error = -kernel(&capture.start)); tries++) {
		size_t i = 0;

		assert_in_range(tries, 0, 4);
		while (!parts[i]->retry(&capture, error))
			if (++i == ARRAY_SIZE(parts))
				return error;
	}

	taken = fake_load(fake_container());
	assert_int_equal(profile_part.add(&capture, taken), 0);
	assert_int_equal(counters_part.add(&capture, taken), 0);
	assert_int_equal(profile_part.load(taken), 0);
	assert_int_equal(counters_part.load(taken), 0);
	checkup = taken;
	return 0;
}

static int release(void **state)
{
	if (checkup)
		checkup_free(checkup);
	checkup = NULL;
	arena_free(&capture.arena);
	return 0;
}

static void a_pmu_gives_cycles(void **state)
{
	assert_int_equal(start_on(with_a_pmu), 0);
	assert_string_equal(profile_of(checkup)->event, "cycles");
	assert_false(profile_of(checkup)->is_clock);
	assert_int_equal(capture.start.nr_counters, 2);
}

static void no_pmu_gives_the_clock(void **state)
{
	assert_int_equal(start_on(without_a_pmu), 0);
	assert_string_equal(profile_of(checkup)->event, "cpu-clock");
	assert_true(profile_of(checkup)->is_clock);
}

static void no_perf_is_not_measured(void **state)
{
	const char *text;

	assert_int_equal(start_on(without_perf), 0);
	text = fake_render(checkup, "text");
	assert_contains(text, "Profile: not measured (it needs a kernel with CONFIG_PERF_EVENTS)");
	assert_contains(counters_of(checkup)->counters->missing, "CONFIG_PERF_EVENTS");
	assert_contains(fake_render(checkup, "json"), "\"profile\": null");
}

static void no_device_is_not_measured(void **state)
{
	assert_int_equal(start_on(NULL), 0);
	assert_contains(profile_of(checkup)->missing, "CONFIG_BLOODTEST");
	assert_contains(counters_of(checkup)->counters->missing, "CONFIG_BLOODTEST");
}

static void lockdown_costs_the_profile_alone(void **state)
{
	assert_int_equal(start_on(locked_down), 0);
	assert_contains(profile_of(checkup)->missing, "locked down");
	assert_int_equal(capture.start.flags, BLOODTEST_START_STUCK);
}

static void no_memory_costs_the_profile_alone(void **state)
{
	assert_int_equal(start_on(out_of_memory), 0);
	assert_contains(profile_of(checkup)->missing, "no memory");
}

static void too_many_checkups_is_left_to_be_told(void **state)
{
	assert_int_equal(start_on(crowded), EBUSY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_pmu_gives_cycles, release),
		cmocka_unit_test_teardown(no_pmu_gives_the_clock, release),
		cmocka_unit_test_teardown(no_perf_is_not_measured, release),
		cmocka_unit_test_teardown(no_device_is_not_measured, release),
		cmocka_unit_test_teardown(lockdown_costs_the_profile_alone, release),
		cmocka_unit_test_teardown(no_memory_costs_the_profile_alone, release),
		cmocka_unit_test_teardown(too_many_checkups_is_left_to_be_told, release),
	};

	return cmocka_run_group_tests_name("sampling", tests, NULL, NULL);
}
