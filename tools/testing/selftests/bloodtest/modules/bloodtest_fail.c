// SPDX-License-Identifier: GPL-2.0
/*
 * A module whose init fails. It can be held in init, where its symbols show
 * although it is not yet live.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

static bool hold;
module_param(hold, bool, 0644);
MODULE_PARM_DESC(hold, "Stay in init until this is cleared");

static int error = EIO;
module_param(error, int, 0444);
MODULE_PARM_DESC(error, "The errno to fail with; 0 loads after all");

static int __init bloodtest_fail_init(void)
{
	while (READ_ONCE(hold) && !signal_pending(current))
		msleep_interruptible(20);
	return -error;
}
module_init(bloodtest_fail_init);

static void __exit bloodtest_fail_exit(void)
{
}
module_exit(bloodtest_fail_exit);

MODULE_DESCRIPTION("BloodTest selftest: fail to load");
MODULE_LICENSE("GPL");
