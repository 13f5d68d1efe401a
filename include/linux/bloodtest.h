/* SPDX-License-Identifier: GPL-2.0 */
/*
 * BloodTest's hooks: the moments at which a checkup must look at the current
 * task, because afterwards there is nothing left to look at.
 */
#ifndef _LINUX_BLOODTEST_H
#define _LINUX_BLOODTEST_H

#include <linux/compiler.h>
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

void __bloodtest_hook(enum bloodtest_hook hook);

static inline void bloodtest_hook(enum bloodtest_hook hook)
{
	if (unlikely(READ_ONCE(bloodtest_running)))
		__bloodtest_hook(hook);
}
#else
static inline void bloodtest_hook(enum bloodtest_hook hook)
{
}
#endif

static inline void bloodtest_exit(bool group_dead)
{
	bloodtest_hook(group_dead ? BLOODTEST_HOOK_PROCESS_EXIT : BLOODTEST_HOOK_THREAD_EXIT);
}

static inline void bloodtest_exec(void)
{
	bloodtest_hook(BLOODTEST_HOOK_EXEC);
}

static inline void bloodtest_exit_mm(bool group_dead)
{
	if (group_dead)
		bloodtest_hook(BLOODTEST_HOOK_EXIT_MM);
}

#endif /* _LINUX_BLOODTEST_H */
