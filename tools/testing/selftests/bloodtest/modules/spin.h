/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The body of a module whose thread SPIN_THREAD spins in the function
 * SPIN_FUNCTION until it is unloaded. Two modules made from this differ only
 * in their names, so that one can load at the addresses that the other left.
 */
#include <linux/cpumask.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched.h>

static int cpu = -1;
module_param(cpu, int, 0444);
MODULE_PARM_DESC(cpu, "The CPU to spin on; any by default");

static struct task_struct *spinner;

static noinline int SPIN_FUNCTION(void *unused)
{
	while (!kthread_should_stop()) {
		/* Long enough that nearly every sample falls in here. */
		for (int i = 0; i < 100000; i++)
			barrier();
		cond_resched();
	}
	return 0;
}

static int __init spin_init(void)
{
	if (cpu >= 0 && (cpu >= nr_cpu_ids || !cpu_online(cpu)))
		return -EINVAL;
	spinner = kthread_create(SPIN_FUNCTION, NULL, SPIN_THREAD);
	if (IS_ERR(spinner))
		return PTR_ERR(spinner);
	if (cpu >= 0)
		kthread_bind(spinner, cpu);
	wake_up_process(spinner);
	return 0;
}
module_init(spin_init);

static void __exit spin_exit(void)
{
	kthread_stop(spinner);
}
module_exit(spin_exit);
