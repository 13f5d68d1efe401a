// SPDX-License-Identifier: GPL-2.0
#include <kunit/static_stub.h>
#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "../checkup.h"
#include "../cpu.h"
#include "../task.h"

KUNIT_DEFINE_ACTION_WRAPPER(close_action, bloodtest_close, struct bloodtest_checkup *);

static const struct bloodtest_config with_tasks = {
	.collect = BLOODTEST_COLLECT(cpu) | BLOODTEST_COLLECT(task),
	.task_records = 10000,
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

static int do_nothing(void *unused)
{
	return 0;
}

/* Returns the pid of a process that has come, and gone past the hook. */
static pid_t live_and_die(struct kunit *test)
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

/* All the statuses that a process has records with. */
static unsigned int statuses(struct bloodtest_checkup *checkup, pid_t pid)
{
	const struct bloodtest_task_record *record;
	unsigned int found = 0;

	bloodtest_for_each_record(record,
				  bloodtest_find_stream(checkup, &bloodtest_task_layout, -1))
		if (record->pid == pid)
			found |= record->status;
	return found;
}

static void each_step_comes_once_and_in_order(struct kunit *test)
{
	struct bloodtest_checkup *checkup = create(test, &with_tasks);

	KUNIT_EXPECT_EQ(test, bloodtest_finish(checkup), -ENODATA);
	KUNIT_EXPECT_EQ(test, bloodtest_start(checkup), 0);
	KUNIT_EXPECT_EQ(test, bloodtest_start(checkup), -EALREADY);
	KUNIT_EXPECT_EQ(test, bloodtest_finish(checkup), 0);
	KUNIT_EXPECT_EQ(test, bloodtest_finish(checkup), -EALREADY);
	KUNIT_EXPECT_EQ(test, bloodtest_start(checkup), -EALREADY);
	KUNIT_EXPECT_EQ(test, checkup->phase, BLOODTEST_FINISHED);
}

static void the_window_is_as_long_as_the_caller_made_it(struct kunit *test)
{
	struct bloodtest_checkup *checkup = create(test, &with_tasks);
	const struct bloodtest_cpu_record *record;
	u64 before = ktime_get_ns(), elapsed;
	struct bloodtest_pages *cpus;

	KUNIT_ASSERT_EQ(test, bloodtest_start(checkup), 0);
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
	struct bloodtest_checkup *first = create(test, &with_tasks);
	struct bloodtest_checkup *second = create(test, &with_tasks);
	pid_t early, middle, late;

	early = live_and_die(test);
	KUNIT_ASSERT_EQ(test, bloodtest_start(first), 0);
	KUNIT_ASSERT_EQ(test, bloodtest_start(second), 0);
	middle = live_and_die(test);
	KUNIT_ASSERT_EQ(test, bloodtest_finish(first), 0);
	late = live_and_die(test);
	KUNIT_ASSERT_EQ(test, bloodtest_finish(second), 0);

	KUNIT_EXPECT_EQ(test, statuses(first, early), 0);
	KUNIT_EXPECT_EQ(test, statuses(first, middle), BLOODTEST_PROCESS_EXIT);
	KUNIT_EXPECT_EQ(test, statuses(first, late), 0);
	KUNIT_EXPECT_EQ(test, statuses(second, middle), BLOODTEST_PROCESS_EXIT);
	KUNIT_EXPECT_EQ(test, statuses(second, late), BLOODTEST_PROCESS_EXIT);
	KUNIT_EXPECT_EQ(test, statuses(first, current->tgid),
			BLOODTEST_PROCESS_INSERT | BLOODTEST_PROCESS_PULLOUT);
}

static void the_cap_counts_running_checkups(struct kunit *test)
{
	static const struct bloodtest_config config = { .collect = BLOODTEST_COLLECT(cpu) };
	static const struct bloodtest_config spare = { .spare_slot = true };
	struct bloodtest_checkup *running[BLOODTEST_MAX_CHECKUPS];
	struct bloodtest_checkup *extra = create(test, &config), *last = create(test, &config);

	for (int i = 0; i < BLOODTEST_MAX_CHECKUPS; i++) {
		running[i] = create(test, &config);
		KUNIT_ASSERT_EQ(test, bloodtest_start(running[i]), 0);
	}
	KUNIT_EXPECT_EQ(test, bloodtest_start(create(test, &spare)), 0);
	KUNIT_EXPECT_EQ(test, bloodtest_start(extra), -EBUSY);
	KUNIT_EXPECT_EQ(test, bloodtest_finish(running[3]), 0);
	KUNIT_EXPECT_EQ(test, bloodtest_start(extra), 0);
	KUNIT_EXPECT_EQ(test, bloodtest_start(last), -EBUSY);
	close(test, running[5]);
	KUNIT_EXPECT_EQ(test, bloodtest_start(last), 0);
}

static void closing_turns_the_hooks_off(struct kunit *test)
{
	struct bloodtest_checkup *checkup = create(test, &with_tasks);

	KUNIT_EXPECT_EQ(test, bloodtest_running, 0);
	KUNIT_ASSERT_EQ(test, bloodtest_start(checkup), 0);
	KUNIT_EXPECT_NE(test, bloodtest_running, 0);

	/* As a hook that is under way would. */
	bloodtest_get(checkup);
	close(test, checkup);
	KUNIT_EXPECT_EQ(test, bloodtest_running, 0);
	bloodtest_task_collector.hook(checkup, checkup->state[BLOODTEST_ID_task],
				      BLOODTEST_HOOK_PROCESS_EXIT);
	KUNIT_EXPECT_EQ(test, statuses(checkup, current->tgid), BLOODTEST_PROCESS_INSERT);
	bloodtest_put(checkup);
}

static void a_later_change_of_settings_is_not_seen(struct kunit *test)
{
	struct bloodtest_config config = with_tasks;
	struct bloodtest_checkup *checkup = create(test, &config);

	memset(&config, 0, sizeof(config));
	KUNIT_ASSERT_EQ(test, bloodtest_start(checkup), 0);
	KUNIT_ASSERT_EQ(test, bloodtest_finish(checkup), 0);
	KUNIT_EXPECT_NE(test, statuses(checkup, current->tgid), 0);
}

static struct page *no_page(int node, gfp_t gfp, unsigned int order)
{
	return NULL;
}

static void no_memory_means_no_checkup(struct kunit *test)
{
	kunit_activate_static_stub(test, bloodtest_alloc_pages, no_page);
	KUNIT_EXPECT_EQ(test, PTR_ERR(bloodtest_create(&with_tasks)), -ENOMEM);
}

static struct kunit_case checkup_cases[] = {
	KUNIT_CASE(each_step_comes_once_and_in_order),
	KUNIT_CASE(the_window_is_as_long_as_the_caller_made_it),
	KUNIT_CASE(only_exits_in_the_window_are_seen),
	KUNIT_CASE(the_cap_counts_running_checkups),
	KUNIT_CASE(closing_turns_the_hooks_off),
	KUNIT_CASE(a_later_change_of_settings_is_not_seen),
	KUNIT_CASE(no_memory_means_no_checkup),
	{}
};

static struct kunit_suite checkup_suite = {
	.name = "bloodtest_checkup",
	.test_cases = checkup_cases,
};

kunit_test_suite(checkup_suite);
