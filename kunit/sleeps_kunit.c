// SPDX-License-Identifier: GPL-2.0
/* How sleeps are cut to the window and added up, with made-up tasks and times. */
#include <kunit/test.h>

#include "../waits/waits.h"

#define WINDOW_START	1000
#define WINDOW_END	11000

struct fixture {
	struct bloodtest_waits waits;
	struct task_struct task;
	u64 dropped_ns;
};

static int sleeps_init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);
	static const struct bloodtest_config config;
	struct bloodtest_checkup *checkup;

	if (!f)
		return -ENOMEM;

	checkup = bloodtest_create(&config);
	if (IS_ERR(checkup))
		return PTR_ERR(checkup);

	test->priv = f;
	f->task.pid = 50;
	f->task.tgid = 50;
	f->waits.checkup = checkup;
	f->waits.start_ns = WINDOW_START;
	f->waits.end_ns = U64_MAX;
	f->waits.may_trace = true;
	f->waits.sleeps = bloodtest_add_stream(checkup, &bloodtest_sleep_layout,
					       BLOODTEST_SHARE_SLEEPS, false);
	return PTR_ERR_OR_ZERO(f->waits.sleeps) ?: bloodtest_sleeps_alloc(&f->waits);
}

static void sleeps_exit(struct kunit *test)
{
	struct fixture *f = test->priv;

	if (f) {
		bloodtest_sleeps_free(&f->waits);
		bloodtest_close(f->waits.checkup);
	}
}

static void wake(struct fixture *f, u64 object, u32 waker, u64 from_ns, u64 now)
{
	const struct bloodtest_wait wait = { .object = object, .kind = BLOODTEST_WAIT_FUTEX };

	f->task.bloodtest.waker_tid = waker;
	local_irq_disable();
	bloodtest_sleeps_add(&f->waits, &f->task, &wait, from_ns, now);
	local_irq_enable();
}

static void finalize(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_ASSERT_EQ(test, bloodtest_sleeps_finalize(&f->waits, &f->dropped_ns), 0);
}

/* Over the CPUs that the test ran on. */
static u64 slept(struct fixture *f, u64 object, u32 waker)
{
	struct bloodtest_sleep_record *record;
	u64 sum = 0;

	bloodtest_for_each_record(record, f->waits.sleeps)
		if (record->object == object && record->waker_tid == waker)
			sum += record->sleep_ns;
	return sum;
}

static void sleeps_add_up_by_object_and_waker(struct kunit *test)
{
	struct fixture *f = test->priv;

	wake(f, 1, 7, 2000, 2100);
	wake(f, 1, 7, 3000, 3020);
	wake(f, 1, 8, 4000, 4003);
	wake(f, 2, 7, 5000, 5400);
	finalize(test);
	KUNIT_EXPECT_EQ(test, slept(f, 1, 7), 120);
	KUNIT_EXPECT_EQ(test, slept(f, 1, 8), 3);
	KUNIT_EXPECT_EQ(test, slept(f, 2, 7), 400);
}

static void only_the_part_in_the_window_counts(struct kunit *test)
{
	struct fixture *f = test->priv;

	wake(f, 1, 7, 0, WINDOW_START + 30);
	/* The waker's clock is behind the sleeper's. */
	wake(f, 2, 7, 5000, 4990);
	f->waits.end_ns = WINDOW_END;
	wake(f, 3, 7, WINDOW_END - 5, WINDOW_END + 900);
	wake(f, 4, 7, WINDOW_END + 1, WINDOW_END + 900);
	finalize(test);
	KUNIT_EXPECT_EQ(test, slept(f, 1, 7), 30);
	KUNIT_EXPECT_EQ(test, slept(f, 2, 7), 0);
	KUNIT_EXPECT_EQ(test, slept(f, 3, 7), 5);
	KUNIT_EXPECT_EQ(test, slept(f, 4, 7), 0);
}

static void what_the_look_has_counted_is_not_counted_again(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->waits.end_ns = WINDOW_END;
	f->waits.looked = f->task.pid - 1;
	wake(f, 1, 7, WINDOW_END - 5, WINDOW_END + 900);
	f->waits.looked = f->task.pid;
	wake(f, 2, 7, WINDOW_END - 5, WINDOW_END + 900);
	finalize(test);
	KUNIT_EXPECT_EQ(test, slept(f, 1, 7), 5);
	KUNIT_EXPECT_EQ(test, slept(f, 2, 7), 0);
}

static void objects_need_the_right_to_trace(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->waits.may_trace = false;
	wake(f, 1, 7, 2000, 2100);
	finalize(test);
	KUNIT_EXPECT_EQ(test, slept(f, 0, 7), 100);
}

static void no_time_is_lost_among_many_objects(struct kunit *test)
{
	struct bloodtest_sleep_record *record;
	struct fixture *f = test->priv;
	const u64 count = 10000;
	u64 sum = 0;

	migrate_disable();
	for (u64 object = 1; object <= count; object++)
		wake(f, object, 7, 2000, 2001);
	migrate_enable();
	finalize(test);
	bloodtest_for_each_record(record, f->waits.sleeps)
		sum += record->sleep_ns;
	KUNIT_EXPECT_EQ(test, sum + f->dropped_ns, count);
	KUNIT_EXPECT_LT(test, f->waits.sleeps->count, count);
}

static struct kunit_case sleeps_cases[] = {
	KUNIT_CASE(sleeps_add_up_by_object_and_waker),
	KUNIT_CASE(only_the_part_in_the_window_counts),
	KUNIT_CASE(what_the_look_has_counted_is_not_counted_again),
	KUNIT_CASE(objects_need_the_right_to_trace),
	KUNIT_CASE(no_time_is_lost_among_many_objects),
	{}
};

static struct kunit_suite sleeps_suite = {
	.name = "bloodtest_sleeps",
	.init = sleeps_init,
	.exit = sleeps_exit,
	.test_cases = sleeps_cases,
};

kunit_test_suite(sleeps_suite);
