// SPDX-License-Identifier: GPL-2.0
/* Each order in which the walks and the hooks can see a thread, played out exactly. */
#include <kunit/test.h>

#include "../delta.h"

#define WINDOW_START	1000
#define WINDOW_END	11000
#define OLD		10	/* start times */
#define LESS_OLD	20
#define NEW		1500

/* Stand-ins for the addresses of tasks */
static const char tasks[2];
#define A	(&tasks[0])
#define B	(&tasks[1])

struct fixture {
	struct bloodtest_checkup *checkup;
	struct bloodtest_deltas deltas;
};

static int deltas_init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);
	static const struct bloodtest_config config;

	if (!f)
		return -ENOMEM;

	f->checkup = bloodtest_create(&config);
	if (IS_ERR(f->checkup))
		return PTR_ERR(f->checkup);

	test->priv = f;
	f->deltas.start_ns = WINDOW_START;
	f->deltas.end_ns = WINDOW_END;
	return bloodtest_deltas_init(&f->deltas, f->checkup);
}

static void deltas_exit(struct kunit *test)
{
	struct fixture *f = test->priv;

	if (f) {
		bloodtest_deltas_free(&f->deltas);
		bloodtest_close(f->checkup);
	}
}

static struct bloodtest_deltas *deltas_of(struct kunit *test)
{
	return &((struct fixture *)test->priv)->deltas;
}

static void *add(struct kunit *test, struct bloodtest_pages *pages, const void *task, u32 tid,
		 u64 start_ns, u64 cpu_ns)
{
	struct bloodtest_reading *reading = bloodtest_pages_add(pages, BLOODTEST_GFP);

	KUNIT_ASSERT_NOT_NULL(test, reading);
	reading->task = task;
	reading->tid = tid;
	reading->start_ns = start_ns;
	reading->counters[BLOODTEST_CPU_NS] = cpu_ns;
	return reading;
}

static struct bloodtest_reading *at_start(struct kunit *test, const void *task, u32 tid,
					  u64 start_ns, u64 cpu_ns)
{
	struct bloodtest_reading *reading;

	reading = add(test, &deltas_of(test)->baselines, task, tid, start_ns, cpu_ns);
	reading->time_ns = WINDOW_START;
	return reading;
}

static struct bloodtest_snapshot *add_snapshot(struct kunit *test, enum bloodtest_reason reason,
					       const void *task, u32 tid, u64 start_ns, u64 cpu_ns)
{
	struct bloodtest_deltas *deltas = deltas_of(test);
	struct bloodtest_pages *pages = &deltas->execs;
	struct bloodtest_snapshot *snapshot;

	if (reason == BLOODTEST_AT_END)
		pages = &deltas->ends;
	else if (reason == BLOODTEST_AT_EXIT)
		pages = &deltas->exits[0].pages;

	snapshot = add(test, pages, task, tid, start_ns, cpu_ns);
	snapshot->reading.time_ns = WINDOW_END;
	snapshot->reason = reason;
	snapshot->state = 'R';
	if (reason == BLOODTEST_AT_EXIT) {
		snapshot->state = 'X';
		snapshot->flags = BLOODTEST_TASK_EXITED;
		snapshot->nr_execs = deltas->execs.count;
	}
	return snapshot;
}

static void compute(struct kunit *test, unsigned long records)
{
	KUNIT_ASSERT_EQ(test, bloodtest_deltas_compute(deltas_of(test)), 0);
	KUNIT_ASSERT_EQ(test, deltas_of(test)->records->count, records);
}

static struct bloodtest_thread_record *record(struct kunit *test, unsigned long index)
{
	return bloodtest_pages_at(deltas_of(test)->records, index);
}

static void expect(struct kunit *test, unsigned long index, u32 tid, u64 cpu_ns, u32 flags)
{
	KUNIT_EXPECT_EQ(test, record(test, index)->tid, tid);
	KUNIT_EXPECT_EQ(test, record(test, index)->counters[BLOODTEST_CPU_NS], cpu_ns);
	KUNIT_EXPECT_EQ(test, record(test, index)->flags & ~BLOODTEST_TASK_UNSPLIT, flags);
}

static void only_the_window_is_charged(struct kunit *test)
{
	at_start(test, A, 5, OLD, 900);
	add_snapshot(test, BLOODTEST_AT_END, A, 5, OLD, 930);
	add_snapshot(test, BLOODTEST_AT_END, B, 6, NEW, 40);
	compute(test, 2);
	expect(test, 0, 5, 30, 0);
	expect(test, 1, 6, 40, BLOODTEST_TASK_BORN);
}

static void an_exit_ahead_of_the_first_walk_is_charged_nothing(struct kunit *test)
{
	add_snapshot(test, BLOODTEST_AT_EXIT, A, 5, OLD, 900);
	compute(test, 1);
	expect(test, 0, 5, 0, BLOODTEST_TASK_EXITED | BLOODTEST_TASK_NO_BASELINE);
	KUNIT_EXPECT_EQ(test, deltas_of(test)->no_baseline, 1);
}

static void a_baseline_taken_after_the_exit_does_not_wrap(struct kunit *test)
{
	add_snapshot(test, BLOODTEST_AT_EXIT, A, 5, OLD, 900);
	at_start(test, A, 5, OLD, 905);
	compute(test, 1);
	expect(test, 0, 5, 0, BLOODTEST_TASK_EXITED);
}

static void a_zombie_is_counted_once(struct kunit *test)
{
	add_snapshot(test, BLOODTEST_AT_EXIT, A, 5, NEW, 40);
	add_snapshot(test, BLOODTEST_AT_END, A, 5, NEW, 42)->flags = BLOODTEST_TASK_ZOMBIE;
	compute(test, 1);
	expect(test, 0, 5, 42, BLOODTEST_TASK_BORN | BLOODTEST_TASK_EXITED | BLOODTEST_TASK_ZOMBIE);
}

static void an_exit_behind_the_last_walk_is_counted_once(struct kunit *test)
{
	at_start(test, A, 5, OLD, 900);
	add_snapshot(test, BLOODTEST_AT_END, A, 5, OLD, 930);
	add_snapshot(test, BLOODTEST_AT_EXIT, A, 5, OLD, 935);
	compute(test, 1);
	expect(test, 0, 5, 35, BLOODTEST_TASK_EXITED);
	KUNIT_EXPECT_EQ(test, record(test, 0)->state, 'X');
}

static void a_reused_tid_and_address_is_another_thread(struct kunit *test)
{
	at_start(test, A, 5, OLD, 900);
	add_snapshot(test, BLOODTEST_AT_EXIT, A, 5, OLD, 910);
	add_snapshot(test, BLOODTEST_AT_END, A, 5, NEW, 950);
	compute(test, 2);
	expect(test, 0, 5, 10, BLOODTEST_TASK_EXITED);
	expect(test, 1, 5, 950, BLOODTEST_TASK_BORN);
}

/* B, tid 6, calls exec and takes over from its leader A, tid 5. */
static void take_over(struct kunit *test)
{
	add_snapshot(test, BLOODTEST_AT_EXIT, A, 5, OLD, 101);
	add_snapshot(test, BLOODTEST_AT_END, B, 5, OLD, 5070);
}

static void an_old_thread_takes_over_its_leader(struct kunit *test)
{
	at_start(test, A, 5, OLD, 100);
	at_start(test, B, 6, LESS_OLD, 5000);
	add_snapshot(test, BLOODTEST_AT_EXEC, B, 6, LESS_OLD, 5020);
	take_over(test);
	compute(test, 3);
	expect(test, 0, 6, 20, 0);
	expect(test, 1, 5, 1, BLOODTEST_TASK_EXITED);
	expect(test, 2, 5, 50, 0);
}

static void a_new_thread_takes_over_its_leader(struct kunit *test)
{
	at_start(test, A, 5, OLD, 100);
	add_snapshot(test, BLOODTEST_AT_EXEC, B, 6, NEW, 5020);
	take_over(test);
	compute(test, 3);
	expect(test, 0, 6, 5020, BLOODTEST_TASK_BORN);
	expect(test, 2, 5, 50, 0);
}

static void the_takeover_began_before_the_window(struct kunit *test)
{
	at_start(test, A, 5, OLD, 100);
	at_start(test, B, 6, LESS_OLD, 5000);
	add_snapshot(test, BLOODTEST_IN_EXEC, B, 6, LESS_OLD, 5000);
	take_over(test);
	compute(test, 2);
	expect(test, 1, 5, 70, 0);
}

static void the_takeover_is_not_done_by_the_end(struct kunit *test)
{
	at_start(test, B, 6, LESS_OLD, 5000);
	add_snapshot(test, BLOODTEST_AT_EXEC, B, 6, LESS_OLD, 5020);
	add_snapshot(test, BLOODTEST_AT_END, B, 6, LESS_OLD, 5021)->state = 'D';
	compute(test, 1);
	expect(test, 0, 6, 21, 0);
	KUNIT_EXPECT_EQ(test, record(test, 0)->state, 'D');
}

static void the_address_of_one_that_took_over_is_reused(struct kunit *test)
{
	add_snapshot(test, BLOODTEST_AT_EXEC, B, 6, NEW, 20);
	add_snapshot(test, BLOODTEST_AT_EXIT, B, 5, OLD, 30);
	add_snapshot(test, BLOODTEST_AT_END, B, 7, NEW + 1, 25);
	compute(test, 3);
	expect(test, 1, 5, 10, BLOODTEST_TASK_EXITED);
	expect(test, 2, 7, 25, BLOODTEST_TASK_BORN);
}

static void ticks_only_split_the_time(struct kunit *test)
{
	u64 *counters = add_snapshot(test, BLOODTEST_AT_END, A, 5, NEW, 1000)->reading.counters;

	counters[BLOODTEST_USER_NS] = 3;
	counters[BLOODTEST_SYSTEM_NS] = 1;
	add_snapshot(test, BLOODTEST_AT_END, B, 6, NEW, 1000);
	compute(test, 2);
	KUNIT_EXPECT_EQ(test, record(test, 0)->counters[BLOODTEST_USER_NS], 750);
	KUNIT_EXPECT_EQ(test, record(test, 0)->counters[BLOODTEST_SYSTEM_NS], 250);
	KUNIT_EXPECT_FALSE(test, record(test, 0)->flags & BLOODTEST_TASK_UNSPLIT);
	KUNIT_EXPECT_TRUE(test, record(test, 1)->flags & BLOODTEST_TASK_UNSPLIT);
}

/* The exit is in a CPU's log and the exec is not, so only nr_execs orders them. */
static void an_exit_before_an_exec_at_the_same_address(struct kunit *test)
{
	at_start(test, B, 4, OLD, 900);
	add_snapshot(test, BLOODTEST_AT_EXIT, B, 4, OLD, 910);
	add_snapshot(test, BLOODTEST_AT_EXEC, B, 6, NEW, 20);
	add_snapshot(test, BLOODTEST_AT_EXIT, B, 5, OLD, 50);
	compute(test, 3);
	expect(test, 0, 4, 10, BLOODTEST_TASK_EXITED);
	expect(test, 2, 5, 30, BLOODTEST_TASK_EXITED);
}

static void the_interval_is_between_a_threads_own_readings(struct kunit *test)
{
	at_start(test, A, 5, OLD, 0)->time_ns = 6000;
	at_start(test, B, 6, OLD, 0)->time_ns = 2000;
	add_snapshot(test, BLOODTEST_AT_EXIT, B, 6, OLD, 1)->reading.time_ns = 3000;
	add_snapshot(test, BLOODTEST_AT_END, A, 5, OLD, 1)->reading.time_ns = 13000;
	add_snapshot(test, BLOODTEST_AT_END, B, 7, 4000, 1)->reading.time_ns = 14000;
	compute(test, 3);
	KUNIT_EXPECT_EQ(test, record(test, 0)->interval_ns, WINDOW_END - 2000);
	KUNIT_EXPECT_EQ(test, record(test, 1)->interval_ns, 13000 - 6000);
	KUNIT_EXPECT_EQ(test, record(test, 2)->interval_ns, 14000 - WINDOW_START);
}

static void no_thread_waits_for_longer_than_it_lived(struct kunit *test)
{
	struct bloodtest_snapshot *brief = add_snapshot(test, BLOODTEST_AT_EXIT, B, 6, NEW, 100);
	struct bloodtest_snapshot *old = add_snapshot(test, BLOODTEST_AT_END, A, 5, OLD, 4000);

	at_start(test, A, 5, OLD, 0);
	old->reading.counters[BLOODTEST_WAIT_NS] = 60000;
	brief->reading.time_ns = NEW + 300;
	brief->reading.counters[BLOODTEST_WAIT_NS] = 900;
	compute(test, 2);
	KUNIT_EXPECT_EQ(test, record(test, 0)->counters[BLOODTEST_WAIT_NS], 200);
	KUNIT_EXPECT_EQ(test, record(test, 1)->counters[BLOODTEST_WAIT_NS], 6000);
}

static void dropped_exits_are_added_up(struct kunit *test)
{
	struct bloodtest_snapshot snapshot = { .reading.counters[BLOODTEST_CPU_NS] = 70 };
	struct bloodtest_deltas *deltas = deltas_of(test);

	bloodtest_pages_free(&deltas->exits[0].pages);
	deltas->exits[0].pages.max_pages = 0;
	for (int i = 0; i < 3; i++)
		bloodtest_deltas_add_exit(deltas, 0, &snapshot, true);
	/* Its time is mostly from before the window. */
	bloodtest_deltas_add_exit(deltas, 0, &snapshot, false);
	/* One of the three is not reaped, and so has a record. */
	add_snapshot(test, BLOODTEST_AT_END, A, 5, NEW, 70)->flags = BLOODTEST_TASK_ZOMBIE;
	compute(test, 1);
	KUNIT_EXPECT_EQ(test, deltas->dropped_exits, 3);
	KUNIT_EXPECT_EQ(test, deltas->dropped_cpu_ns, 140);
}

static struct kunit_case deltas_cases[] = {
	KUNIT_CASE(only_the_window_is_charged),
	KUNIT_CASE(an_exit_ahead_of_the_first_walk_is_charged_nothing),
	KUNIT_CASE(a_baseline_taken_after_the_exit_does_not_wrap),
	KUNIT_CASE(a_zombie_is_counted_once),
	KUNIT_CASE(an_exit_behind_the_last_walk_is_counted_once),
	KUNIT_CASE(a_reused_tid_and_address_is_another_thread),
	KUNIT_CASE(an_old_thread_takes_over_its_leader),
	KUNIT_CASE(a_new_thread_takes_over_its_leader),
	KUNIT_CASE(the_takeover_began_before_the_window),
	KUNIT_CASE(the_takeover_is_not_done_by_the_end),
	KUNIT_CASE(the_address_of_one_that_took_over_is_reused),
	KUNIT_CASE(ticks_only_split_the_time),
	KUNIT_CASE(an_exit_before_an_exec_at_the_same_address),
	KUNIT_CASE(the_interval_is_between_a_threads_own_readings),
	KUNIT_CASE(no_thread_waits_for_longer_than_it_lived),
	KUNIT_CASE(dropped_exits_are_added_up),
	{}
};

static struct kunit_suite deltas_suite = {
	.name = "bloodtest_delta",
	.init = deltas_init,
	.exit = deltas_exit,
	.test_cases = deltas_cases,
};

kunit_test_suite(deltas_suite);
