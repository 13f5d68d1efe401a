// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/deadline.h"
#include "tests/fake.h"

static bool wall_clock;
static size_t sizes[8];
static char reasons[8][80];

/* Runnable for a second, with next to none of the CPU. */
static void yield_to_a_hog(void)
{
	u64 end = now_ns() + MS(1000);
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	if (fork())
		sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){});
	else
		end += MS(100);
	while (now_ns() < end)
		;
	if (sched_getscheduler(0) != SCHED_IDLE)
		_exit(0);
}

/* The context has a letter for each item. */
static void work(void *context, size_t item, struct buffer *answer)
{
	switch (((const char *)context)[item]) {
	case 'h':
		pause();
		break;
	case 's':
		for (;;)
			;
	case 'q':
		yield_to_a_hog();
		break;
	case 'k':
		raise(SIGKILL);
		break;
	case 'b':
		memset(buffer_reserve(answer, 1 << 20), 'b', 1 << 20);
		answer->size = 1 << 20;
		break;
	case 'd':
		for (int fd = 4; fd < 200; fd++)
			buffer_add(answer, "d", fcntl(fd, F_GETFD) >= 0);
		break;
	}
}

static void done(void *context, size_t item, const void *answer, size_t size)
{
	assert_int_equal(strlen(answer), size);
	sizes[item] = size;
}

static void undone(void *context, size_t item, const char *why)
{
	snprintf(reasons[item], sizeof(reasons[item]), "%s", why);
}

static size_t run(char *items, u64 item_ns, u64 total_ns)
{
	struct deadline_job job = {
		.name = "test", .count = strlen(items), .item_ns = item_ns, .total_ns = total_ns,
		.context = items, .work = work, .done = done, .undone = undone,
		.wall_clock = wall_clock,
	};

	memset(sizes, 0xff, sizeof(sizes));
	return deadline_run(&job);
}

static void a_stall_or_a_crash_loses_only_its_item(void **state)
{
	assert_int_equal(run("bh.kb", MS(2000), MS(60000)), 2);
	assert_int_equal(sizes[0], 1 << 20);
	assert_int_equal(sizes[1], SIZE_MAX);
	assert_int_equal(sizes[2], 0);
	assert_int_equal(sizes[3], SIZE_MAX);
	assert_int_equal(sizes[4], 1 << 20);
	assert_string_equal(reasons[1], "no answer in time");
	assert_string_equal(reasons[3], "its helper died");
}

static void the_total_ends_the_job(void **state)
{
	assert_int_equal(run("h..", MS(3600000), MS(50)), 3);
	assert_string_equal(reasons[0], "no answer in time");
	assert_string_equal(reasons[2], "time ran out before its turn");
}

static void cpu_time_counts_and_time_on_a_runqueue_does_not(void **state)
{
	assert_int_equal(run("s.", MS(100), MS(60000)), 1);
	assert_string_equal(reasons[0], "no answer in time");
	assert_int_equal(run("q", MS(400), MS(400)), 0);
	wall_clock = true;
	assert_int_equal(run("q", MS(400), MS(400)), 1);
	wall_clock = false;
}

static void a_helper_that_cannot_start_is_not_late(void **state)
{
	struct rlimit old, none;
	size_t left;

	getrlimit(RLIMIT_NOFILE, &old);
	none = (struct rlimit){ 3, old.rlim_max };
	setrlimit(RLIMIT_NOFILE, &none);
	left = run("..", MS(60000), MS(60000));
	setrlimit(RLIMIT_NOFILE, &old);
	assert_int_equal(left, 2);
	assert_string_equal(reasons[1], "cannot start a helper: Too many open files");
}

static pid_t helpers[2];

static void tell_pid(void *context, size_t item, struct buffer *answer)
{
	buffer_add(answer, &(pid_t){ getpid() }, sizeof(pid_t));
}

static void take_pid(void *context, size_t item, const void *answer, size_t size)
{
	*(pid_t *)context = *(const pid_t *)answer;
}

static void jobs_in_a_row_share_a_helper_unless_it_fails(void **state)
{
	struct deadline_job last = {
		.name = "last", .count = 1, .total_ns = MS(60000), .context = &helpers[1],
		.work = tell_pid, .done = take_pid,
	};
	struct deadline_job first = last;

	first.context = &helpers[0];
	first.then = &last;
	assert_int_equal(deadline_run(&first), 0);
	assert_true(helpers[0] && helpers[1] == helpers[0]);

	first.context = "hh";
	first.count = 2;
	first.total_ns = MS(50);
	first.work = work;
	assert_int_equal(deadline_run(&first), 2);
	assert_int_equal(last.nr_undone, 0);
	assert_int_not_equal(helpers[1], helpers[0]);
}

static void the_child_holds_none_of_our_descriptors(void **state)
{
	assert_int_equal(dup2(STDOUT_FILENO, 100), 100);
	assert_int_equal(run("d", MS(60000), MS(60000)), 0);
	assert_int_equal(sizes[0], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stall_or_a_crash_loses_only_its_item),
		cmocka_unit_test(the_total_ends_the_job),
		cmocka_unit_test(cpu_time_counts_and_time_on_a_runqueue_does_not),
		cmocka_unit_test(a_helper_that_cannot_start_is_not_late),
		cmocka_unit_test(jobs_in_a_row_share_a_helper_unless_it_fails),
		cmocka_unit_test(the_child_holds_none_of_our_descriptors),
	};

	return cmocka_run_group_tests_name("deadline", tests, NULL, NULL);
}
