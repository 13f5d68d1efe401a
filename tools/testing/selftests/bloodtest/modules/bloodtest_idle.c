// SPDX-License-Identifier: GPL-2.0
/* Forces a CPU to be idle for half of the time, as CONFIG_IDLE_INJECT does. */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>

#define PERIOD_MS	20

static unsigned int cpu;
module_param(cpu, uint, 0444);
MODULE_PARM_DESC(cpu, "The CPU to keep idle");

static struct task_struct *injector;

static int inject(void *unused)
{
	while (!kthread_should_stop()) {
		play_idle_precise(PERIOD_MS * NSEC_PER_MSEC, U64_MAX);
		msleep(PERIOD_MS);
	}
	return 0;
}

static int __init idle_init(void)
{
	if (cpu >= nr_cpu_ids || !cpu_online(cpu))
		return -EINVAL;

	injector = kthread_create(inject, NULL, "idle_inject/t");
	if (IS_ERR(injector))
		return PTR_ERR(injector);

	kthread_bind(injector, cpu);
	sched_set_fifo(injector);
	wake_up_process(injector);
	return 0;
}
module_init(idle_init);

static void __exit idle_exit(void)
{
	kthread_stop(injector);
}
module_exit(idle_exit);

MODULE_DESCRIPTION("BloodTest selftest: injected idle time");
MODULE_LICENSE("GPL");
