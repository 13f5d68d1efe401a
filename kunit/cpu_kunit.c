// SPDX-License-Identifier: GPL-2.0
/* Readings that a test machine cannot be made to give. */
#include <kunit/test.h>

#include "../checkup.h"
#include "../cpu.h"

/* A window of 1000, on a CPU that has been up for 5000. */
struct readings {
	struct bloodtest_cpu_reading start, end;
	struct bloodtest_cpu_record record;
};

static struct readings *make(struct kunit *test)
{
	struct readings *r = kunit_kzalloc(test, sizeof(*r), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, r);
	r->start.online = true;
	r->start.online_ns = 5000;
	for (int i = 0; i < NR_STATS; i++)
		r->start.stat.cpustat[i] = 500;
	r->end = r->start;
	r->end.online_ns += 1000;
	return r;
}

static u64 *subtract(struct readings *r, bool irq_time)
{
	bloodtest_cpu_subtract(&r->record, &r->start, &r->end, irq_time);
	return r->record.times;
}

static void iowait_steps_back(struct kunit *test)
{
	struct readings *r = make(test);

	r->end.stat.cpustat[CPUTIME_IOWAIT] -= 300;
	r->end.stat.cpustat[CPUTIME_IDLE] += 1100;
	KUNIT_EXPECT_EQ(test, subtract(r, false)[CPUTIME_IDLE], 800);
	KUNIT_EXPECT_EQ(test, r->record.times[CPUTIME_IOWAIT], 0);
	KUNIT_EXPECT_EQ(test, r->record.busy_ns, 200);
}

static void idle_steps_back(struct kunit *test)
{
	struct readings *r = make(test);

	r->end.stat.cpustat[CPUTIME_IDLE] -= 300;
	r->end.stat.cpustat[CPUTIME_IOWAIT] += 1100;
	r->end.stat.cpustat[CPUTIME_STEAL] -= 1;
	KUNIT_EXPECT_EQ(test, subtract(r, false)[CPUTIME_IDLE], 0);
	KUNIT_EXPECT_EQ(test, r->record.times[CPUTIME_IOWAIT], 800);
	KUNIT_EXPECT_EQ(test, r->record.times[CPUTIME_STEAL], 0);
}

static void idle_exceeds_the_window(struct kunit *test)
{
	struct readings *r = make(test);

	r->end.stat.cpustat[CPUTIME_IDLE] += 1004;
	KUNIT_EXPECT_EQ(test, subtract(r, false)[CPUTIME_IDLE], 1000);
	KUNIT_EXPECT_EQ(test, r->record.busy_ns, 0);
}

static void offline_is_neither_idle_nor_busy(struct kunit *test)
{
	struct readings *r = make(test);

	r->start.online = false;
	r->end = r->start;
	KUNIT_EXPECT_EQ(test, subtract(r, false)[CPUTIME_IDLE], 0);
	KUNIT_EXPECT_EQ(test, r->record.busy_ns, 0);
	KUNIT_EXPECT_EQ(test, r->record.flags, 0);
}

static void off_and_on_again_is_partial(struct kunit *test)
{
	struct readings *r = make(test);

	r->end.changes += 2;
	r->end.online_ns -= 400;
	r->end.stat.cpustat[CPUTIME_USER] += 100;
	r->end.stat.cpustat[CPUTIME_IDLE] = 0;
	KUNIT_EXPECT_EQ(test, subtract(r, false)[CPUTIME_IDLE], 500);
	KUNIT_EXPECT_EQ(test, r->record.busy_ns, 100);
	KUNIT_EXPECT_EQ(test, r->record.flags, BLOODTEST_CPU_ONLINE | BLOODTEST_CPU_PARTIAL);
}

static void ksoftirqd_is_not_counted_twice(struct kunit *test)
{
	struct readings *r = make(test);

	r->end.stat.cpustat[CPUTIME_IRQ] += 50;
	r->end.stat.cpustat[CPUTIME_SOFTIRQ] += 700;
	r->end.ksoftirqd_ns += 600;
	subtract(r, false);
	KUNIT_EXPECT_EQ(test, r->record.interrupt_ns, 0);
	subtract(r, true);
	KUNIT_EXPECT_EQ(test, r->record.interrupt_ns, 150);
}

static struct kunit_case cpu_cases[] = {
	KUNIT_CASE(iowait_steps_back),
	KUNIT_CASE(idle_steps_back),
	KUNIT_CASE(idle_exceeds_the_window),
	KUNIT_CASE(offline_is_neither_idle_nor_busy),
	KUNIT_CASE(off_and_on_again_is_partial),
	KUNIT_CASE(ksoftirqd_is_not_counted_twice),
	{}
};

static struct kunit_suite cpu_suite = {
	.name = "bloodtest_cpu",
	.test_cases = cpu_cases,
};

kunit_test_suite(cpu_suite);
