// SPDX-License-Identifier: GPL-2.0
/*
 * Spends a long time in one timer interrupt, on the CPU that loads it.
 *
 * The overdue tick runs in the same interrupt, and charges that time to the
 * loader. With CONFIG_IRQ_TIME_ACCOUNTING the scheduler then makes up for it: for
 * as long again, the tasks that run on that CPU gain no CPU time at all.
 */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/module.h>

static unsigned int ms = 100;
module_param(ms, uint, 0444);
MODULE_PARM_DESC(ms, "How long the interrupt takes");

static enum hrtimer_restart dawdle(struct hrtimer *timer)
{
	mdelay(ms);
	return HRTIMER_NORESTART;
}

static int __init long_irq_init(void)
{
	static struct hrtimer timer;

	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	timer.function = dawdle;
	hrtimer_start(&timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
	while (hrtimer_active(&timer))
		cpu_relax();
	return 0;
}
module_init(long_irq_init);

static void __exit long_irq_exit(void)
{
}
module_exit(long_irq_exit);

MODULE_DESCRIPTION("BloodTest selftest: one long interrupt");
MODULE_LICENSE("GPL");
