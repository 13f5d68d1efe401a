// SPDX-License-Identifier: GPL-2.0
#include <kunit/static_stub.h>
#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <asm/sections.h>

#include "../checkup.h"
#include "../cpu.h"
#include "../delta.h"
#include "../profile/event.h"
#include "../symbols.h"

KUNIT_DEFINE_ACTION_WRAPPER(close_action, bloodtest_close, struct bloodtest_checkup *);

static const struct bloodtest_config accounting = {
	.collect = BLOODTEST_COLLECT(cpu) | BLOODTEST_COLLECT(thread),
};

static struct bloodtest_checkup *create(struct kunit *test, const struct bloodtest_config *config)
{
	struct bloodtest_checkup *checkup = bloodtest_create(config);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, checkup);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, close_action, checkup), 0);
	return checkup;
}

static void close(struct kunit *test, struct bloodtest_checkup *checkup)
{
	kunit_release_action(test, close_action, checkup);
}

static int start(struct bloodtest_checkup *checkup)
{
	return bloodtest_start(checkup, BLOODTEST_DEVICE_SLOTS);
}

static int do_nothing(void *unused)
{
	return 0;
}

/* Returns the pid of a process that has come, and gone past the hook. */
static pid_t run_short_thread(struct kunit *test)
{
	struct task_struct *task = kthread_create(do_nothing, NULL, "bloodtest_brief");
	pid_t pid;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, task);
	pid = task->pid;
	kthread_stop(get_task_struct(task));
	while (!READ_ONCE(task->exit_state))
		fsleep(USEC_PER_MSEC);
	put_task_struct(task);
	return pid;
}

#define NO_RECORD	(-1)
#define SHORT_LIVED	(BLOODTEST_TASK_BORN | BLOODTEST_TASK_EXITED)

/* Whether a thread began or exited in the window; or NO_RECORD. */
static int flags_of(struct bloodtest_checkup *checkup, pid_t tid)
{
	const struct bloodtest_thread_record *record;

	bloodtest_for_each_record(record,
				  bloodtest_find_stream(checkup, &bloodtest_thread_layout, -1))
		if (record->tid == tid)
			return record->flags & SHORT_LIVED;
	return NO_RECORD;
}

static void each_step_comes_once_and_in_order(struct kunit *test)
{
	struct bloodtest_checkup *checkup = create(test, &accounting);

	KUNIT_EXPECT_EQ(test, bloodtest_finish(checkup), -ENODATA);
	KUNIT_EXPECT_EQ(test, start(checkup), 0);
	KUNIT_EXPECT_EQ(test, start(checkup), -EALREADY);
	KUNIT_EXPECT_EQ(test, bloodtest_finish(checkup), 0);
	KUNIT_EXPECT_EQ(test, bloodtest_finish(checkup), -EALREADY);
	KUNIT_EXPECT_EQ(test, start(checkup), -EALREADY);
	KUNIT_EXPECT_EQ(test, checkup->phase, BLOODTEST_FINISHED);
}

static void the_window_is_as_long_as_the_caller_made_it(struct kunit *test)
{
	struct bloodtest_checkup *checkup = create(test, &accounting);
	const struct bloodtest_cpu_record *record;
	u64 before = ktime_get_ns(), elapsed;
	struct bloodtest_pages *cpus;

	KUNIT_ASSERT_EQ(test, start(checkup), 0);
	msleep(50);
	KUNIT_ASSERT_EQ(test, bloodtest_finish(checkup), 0);
	elapsed = ktime_get_ns() - before;

	KUNIT_EXPECT_GE(test, checkup->end_ns - checkup->start_ns, 40 * NSEC_PER_MSEC);
	KUNIT_EXPECT_LE(test, checkup->end_ns - checkup->start_ns, elapsed);
	cpus = bloodtest_find_stream(checkup, &bloodtest_cpu_layout, -1);
	KUNIT_EXPECT_EQ(test, cpus->count, num_possible_cpus());
	bloodtest_for_each_record(record, cpus) {
		KUNIT_EXPECT_EQ(test, record->online_ns >= 40 * NSEC_PER_MSEC,
				cpu_online(record->cpu));
		KUNIT_EXPECT_LE(test, record->online_ns, elapsed);
	}
}

static void only_exits_in_the_window_are_seen(struct kunit *test)
{
	struct bloodtest_checkup *first = create(test, &accounting);
	struct bloodtest_checkup *second = create(test, &accounting);
	pid_t early, middle, late;

	early = run_short_thread(test);
	KUNIT_ASSERT_EQ(test, start(first), 0);
	KUNIT_ASSERT_EQ(test, start(second), 0);
	middle = run_short_thread(test);
	KUNIT_ASSERT_EQ(test, bloodtest_finish(first), 0);
	late = run_short_thread(test);
	KUNIT_ASSERT_EQ(test, bloodtest_finish(second), 0);

	KUNIT_EXPECT_EQ(test, flags_of(first, middle), SHORT_LIVED);
	KUNIT_EXPECT_EQ(test, flags_of(first, late), NO_RECORD);
	KUNIT_EXPECT_EQ(test, flags_of(second, middle), SHORT_LIVED);
	KUNIT_EXPECT_EQ(test, flags_of(second, late), SHORT_LIVED);
	KUNIT_EXPECT_EQ(test, flags_of(first, current->pid), 0);
	/* The walks can still meet it, but it passed the hook before the window. */
	KUNIT_EXPECT_NE(test, flags_of(first, early), SHORT_LIVED);
}

static void the_cap_counts_running_checkups(struct kunit *test)
{
	static const struct bloodtest_config config = { .collect = BLOODTEST_COLLECT(cpu) };
	struct bloodtest_checkup *running[BLOODTEST_MAX_CHECKUPS];
	struct bloodtest_checkup *extra = create(test, &config), *last = create(test, &config);

	for (int i = 0; i < BLOODTEST_MAX_CHECKUPS; i++) {
		running[i] = create(test, &config);
		KUNIT_ASSERT_EQ(test, start(running[i]), 0);
	}
	KUNIT_EXPECT_EQ(test, bloodtest_start(create(test, &config), BLOODTEST_DEBUGFS_SLOT), 0);
	KUNIT_EXPECT_EQ(test, start(extra), -EBUSY);
	KUNIT_EXPECT_EQ(test, bloodtest_finish(running[3]), 0);
	KUNIT_EXPECT_EQ(test, start(extra), 0);
	KUNIT_EXPECT_EQ(test, start(last), -EBUSY);
	close(test, running[5]);
	KUNIT_EXPECT_EQ(test, start(last), 0);
}

static void closing_turns_the_hooks_off(struct kunit *test)
{
	struct bloodtest_checkup *checkup = create(test, &accounting);

	KUNIT_EXPECT_EQ(test, bloodtest_running, 0);
	KUNIT_ASSERT_EQ(test, start(checkup), 0);
	KUNIT_EXPECT_NE(test, bloodtest_running, 0);

	/* As a slow hook that is under way would. */
	bloodtest_get(checkup);
	close(test, checkup);
	KUNIT_EXPECT_EQ(test, bloodtest_running, 0);
	KUNIT_EXPECT_TRUE(test, checkup->hooks_off);
	bloodtest_put(checkup);
}

static int end_of_thread(void *done)
{
	kthread_complete_and_exit(done, 0);
}

/* The exit would spin, or sleep on PREEMPT_RT, if it needed the lock. */
static void an_exit_does_not_take_the_checkups_lock(struct kunit *test)
{
	struct bloodtest_checkup *checkup;
	DECLARE_COMPLETION_ONSTACK(done);
	struct task_struct *task;
	bool exited = false;
	u64 deadline;

	if (num_online_cpus() < 2)
		kunit_skip(test, "needs two CPUs");

	checkup = create(test, &accounting);
	KUNIT_ASSERT_EQ(test, start(checkup), 0);
	/* The first exit in a cgroup does take it. */
	run_short_thread(test);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(0)), 0);
	task = kthread_create_on_cpu(end_of_thread, &done, cpumask_next(0, cpu_online_mask),
				     "bloodtest_exit/%u");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, task);
	get_task_struct(task);

	deadline = ktime_get_ns() + 5 * NSEC_PER_SEC;
	spin_lock(&checkup->lock);
	wake_up_process(task);
	while (!exited && ktime_get_ns() < deadline)
		exited = READ_ONCE(task->exit_state);
	spin_unlock(&checkup->lock);

	wait_for_completion(&done);
	KUNIT_EXPECT_TRUE(test, exited);
	KUNIT_EXPECT_EQ(test, bloodtest_finish(checkup), 0);
	KUNIT_EXPECT_EQ(test, flags_of(checkup, task->pid), SHORT_LIVED);
	put_task_struct(task);
}

static void a_suspend_is_flagged(struct kunit *test)
{
	for (int seconds = 0; seconds < 2; seconds++) {
		struct bloodtest_checkup *checkup = create(test, &accounting);

		KUNIT_ASSERT_EQ(test, start(checkup), 0);
		checkup->boot_offset -= seconds * NSEC_PER_SEC;
		KUNIT_ASSERT_EQ(test, bloodtest_finish(checkup), 0);
		KUNIT_EXPECT_EQ(test, checkup->flags & BLOODTEST_SUSPENDED,
				seconds ? BLOODTEST_SUSPENDED : 0);
	}
}

/* With pages of 64 KiB, the least that a user may ask for is 16 pages. */
static void a_limit_of_few_pages_is_raised(struct kunit *test)
{
	struct bloodtest_config config = accounting;
	struct bloodtest_checkup *checkup;

	config.memory_limit = 2 * PAGE_SIZE;
	checkup = create(test, &config);
	KUNIT_ASSERT_EQ(test, start(checkup), 0);
	KUNIT_ASSERT_EQ(test, bloodtest_finish(checkup), 0);
	KUNIT_EXPECT_GT(test, bloodtest_find_stream(checkup, &bloodtest_thread_layout, -1)->count,
			0);
	KUNIT_EXPECT_GE(test, atomic_long_read(&checkup->budget.limit), 64);
}

static void an_interrupted_frame_is_no_return_address(struct kunit *test)
{
	unsigned long function = (unsigned long)do_nothing;

	KUNIT_EXPECT_EQ(test, bloodtest_caller_address(function, _THIS_IP_), function - 1);
	if (IS_ENABLED(CONFIG_X86) || IS_ENABLED(CONFIG_ARM64))
		KUNIT_EXPECT_EQ(test, function,
				bloodtest_caller_address(function,
							 (unsigned long)__entry_text_start));
}

static void a_later_change_of_settings_is_not_seen(struct kunit *test)
{
	struct bloodtest_config config = accounting;
	struct bloodtest_checkup *checkup = create(test, &config);

	memset(&config, 0, sizeof(config));
	KUNIT_ASSERT_EQ(test, start(checkup), 0);
	KUNIT_ASSERT_EQ(test, bloodtest_finish(checkup), 0);
	KUNIT_EXPECT_EQ(test, flags_of(checkup, current->pid), 0);
}

static const struct collector_case {
	const char *name;
	unsigned long collect;
	bool built;
} collector_cases[] = {
#define COLLECTOR(name, built)	{ #name, BLOODTEST_COLLECT(name), built },
#include "../collectors.h"
#undef COLLECTOR
};

KUNIT_ARRAY_PARAM_DESC(collector, collector_cases, name);

static void a_collector_gets_what_it_needs(struct kunit *test)
{
	const struct bloodtest_event_config clock = {
		.type = PERF_TYPE_SOFTWARE, .period = 1000, .freq = true, .cpus = cpu_online_mask,
	};
	const struct bloodtest_event_config count = {
		.type = PERF_TYPE_SOFTWARE, .cpus = cpu_online_mask,
	};
	const struct collector_case *collector = test->param_value;
	struct bloodtest_config config = {
		.collect = collector->collect, .sample = &clock,
		.counters = &count, .nr_counters = 1,
	};
	struct bloodtest_checkup *checkup;
	static const u32 rec_max = 1000;

	for (int id = 0; id < BLOODTEST_NR_COLLECTORS; id++)
		config.settings[id] = &rec_max;
	if (!collector->built) {
		KUNIT_EXPECT_EQ(test, PTR_ERR(bloodtest_create(&config)), -EOPNOTSUPP);
		return;
	}
	checkup = create(test, &config);
	KUNIT_ASSERT_EQ(test, start(checkup), 0);
	run_short_thread(test);
	KUNIT_EXPECT_EQ(test, bloodtest_finish(checkup), 0);
}

static struct page *no_page(int node, gfp_t gfp, unsigned int order)
{
	return NULL;
}

static void no_memory_means_no_checkup(struct kunit *test)
{
	kunit_activate_static_stub(test, bloodtest_alloc_pages, no_page);
	KUNIT_EXPECT_EQ(test, PTR_ERR(bloodtest_create(&accounting)), -ENOMEM);
}

static struct kunit_case checkup_cases[] = {
	KUNIT_CASE(each_step_comes_once_and_in_order),
	KUNIT_CASE(the_window_is_as_long_as_the_caller_made_it),
	KUNIT_CASE(only_exits_in_the_window_are_seen),
	KUNIT_CASE(the_cap_counts_running_checkups),
	KUNIT_CASE(closing_turns_the_hooks_off),
	KUNIT_CASE(an_exit_does_not_take_the_checkups_lock),
	KUNIT_CASE(a_suspend_is_flagged),
	KUNIT_CASE(a_limit_of_few_pages_is_raised),
	KUNIT_CASE(an_interrupted_frame_is_no_return_address),
	KUNIT_CASE(a_later_change_of_settings_is_not_seen),
	KUNIT_CASE_PARAM(a_collector_gets_what_it_needs, collector_gen_params),
	KUNIT_CASE(no_memory_means_no_checkup),
	{}
};

static struct kunit_suite checkup_suite = {
	.name = "bloodtest_checkup",
	.test_cases = checkup_cases,
};

kunit_test_suite(checkup_suite);
