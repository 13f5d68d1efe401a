// SPDX-License-Identifier: GPL-2.0
/*
 * Holds a process's mmap_lock for writing, as a sick machine might. The lock is
 * held by the time that the load returns.
 */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

static int pid;
module_param(pid, int, 0444);
MODULE_PARM_DESC(pid, "The process whose lock to take");

static unsigned int seconds;
module_param(seconds, uint, 0444);
MODULE_PARM_DESC(seconds, "How long to hold it; 0 is until the module is unloaded");

static DECLARE_COMPLETION(locked);
static DECLARE_WAIT_QUEUE_HEAD(stop_wait);
static struct task_struct *holder;

/* A thread of its own, because the task that takes an rwsem must release it. */
static int hold_mmap_lock(void *data)
{
	struct mm_struct *mm = data;

	mmap_write_lock(mm);
	complete(&locked);
	wait_event_interruptible_timeout(stop_wait, kthread_should_stop(),
					 seconds ? (long)seconds * HZ : MAX_SCHEDULE_TIMEOUT);
	mmap_write_unlock(mm);
	mmput(mm);
	return 0;
}

static int __init mmap_lock_module_init(void)
{
	struct pid *found = find_get_pid(pid);
	struct task_struct *task = get_pid_task(found, PIDTYPE_PID);
	struct mm_struct *mm;

	put_pid(found);
	if (!task)
		return -ESRCH;
	mm = get_task_mm(task);
	put_task_struct(task);
	if (!mm)
		return -EINVAL;

	holder = kthread_create(hold_mmap_lock, mm, "mmap_holder");
	if (IS_ERR(holder)) {
		mmput(mm);
		return PTR_ERR(holder);
	}
	/* It may end before the module is unloaded. */
	get_task_struct(holder);
	wake_up_process(holder);
	wait_for_completion(&locked);
	return 0;
}
module_init(mmap_lock_module_init);

static void __exit mmap_lock_module_exit(void)
{
	kthread_stop(holder);
	put_task_struct(holder);
}
module_exit(mmap_lock_module_exit);

MODULE_DESCRIPTION("BloodTest selftest: hold a process's mmap_lock");
MODULE_LICENSE("GPL");
