/* SPDX-License-Identifier: GPL-2.0 */
/*
 * BloodTest's hooks: the moments at which a checkup must look at the current
 * task, because afterwards there is nothing left to look at.
 */
#ifndef _LINUX_BLOODTEST_H
#define _LINUX_BLOODTEST_H

#include <linux/compiler.h>
#include <linux/sched.h>
#include <linux/types.h>

enum bloodtest_hook {
	BLOODTEST_HOOK_THREAD_EXIT,	/* a thread ends, and others live on */
	BLOODTEST_HOOK_PROCESS_EXIT,	/* the last thread ends */
	BLOODTEST_HOOK_EXEC,		/* an exec is about to replace the image */
	BLOODTEST_HOOK_EXIT_MM,		/* the last thread is about to drop the image */
};

#ifdef CONFIG_BLOODTEST
/*
 * A bit for each running checkup. This is no static key because flipping one
 * interrupts every CPU, and a checkup should leave quiet CPUs alone.
 */
extern unsigned long bloodtest_running;

long __bloodtest_hook(enum bloodtest_hook hook, long peak_rss);

static inline long bloodtest_hook(enum bloodtest_hook hook, long peak_rss)
{
	if (unlikely(READ_ONCE(bloodtest_running)))
		return __bloodtest_hook(hook, peak_rss);
	return peak_rss;
}
#else
static inline long bloodtest_hook(enum bloodtest_hook hook, long peak_rss)
{
	return peak_rss;
}
#endif

/* @peak_rss is from bloodtest_exit_mm(), or negative if it is not known. */
static inline void bloodtest_exit(bool group_dead, long peak_rss)
{
	bloodtest_hook(group_dead ? BLOODTEST_HOOK_PROCESS_EXIT : BLOODTEST_HOOK_THREAD_EXIT,
		       peak_rss);
}

static inline void bloodtest_exec(void)
{
	bloodtest_hook(BLOODTEST_HOOK_EXEC, -1);
}

/* Returns the peak RSS. signal->maxrss will not do: after vfork() it has the parent's. */
static inline long bloodtest_exit_mm(bool group_dead)
{
	return group_dead ? bloodtest_hook(BLOODTEST_HOOK_EXIT_MM, -1) : -1;
}

/* Around a lock's call to schedule(). These are needed before any checkup begins. */
static inline void bloodtest_lock_wait_begin(void *lock, unsigned long type)
{
#ifdef CONFIG_BLOODTEST_WAITS
	current->bloodtest.lock = (unsigned long)lock | type;
#endif
}

static inline void bloodtest_lock_wait_end(void)
{
	bloodtest_lock_wait_begin(NULL, 0);
}

dev_t super_dev_of_freeze_sem(const void *sem);

#endif /* _LINUX_BLOODTEST_H */
