// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/bloodtest_gate: its last close sleeps uninterruptibly while the gate is
 * shut, and then burns CPU time. A task that exits with it open stops halfway
 * through do_exit(), and has a teardown of known cost.
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/wait.h>

static DECLARE_WAIT_QUEUE_HEAD(gate_queue);
static bool shut;

static int set_shut(const char *value, const struct kernel_param *param)
{
	int err = param_set_bool(value, param);

	wake_up_all(&gate_queue);
	return err;
}

static const struct kernel_param_ops shut_ops = {
	.set = set_shut,
	.get = param_get_bool,
};
module_param_cb(shut, &shut_ops, &shut, 0644);
MODULE_PARM_DESC(shut, "A close waits until this is cleared, for a minute at most");

static unsigned int burn_ms;
module_param(burn_ms, uint, 0644);
MODULE_PARM_DESC(burn_ms, "The CPU time that a close takes, at least");

static bool iowait;
module_param(iowait, bool, 0444);
MODULE_PARM_DESC(iowait, "The wait counts as one for I/O");

static int gate_release(struct inode *inode, struct file *file)
{
	u64 until;

	current->in_iowait = iowait;
	wait_event_timeout(gate_queue, !READ_ONCE(shut), 60 * HZ);
	current->in_iowait = 0;
	if (!burn_ms)
		return 0;

	/* The runtime moves at the tick, so it may start a tick behind. */
	until = current->se.sum_exec_runtime + (u64)burn_ms * NSEC_PER_MSEC + TICK_NSEC;
	while (READ_ONCE(current->se.sum_exec_runtime) < until)
		cond_resched();
	return 0;
}

static const struct file_operations gate_fops = {
	.owner = THIS_MODULE,
	.release = gate_release,
};

static struct miscdevice gate = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "bloodtest_gate",
	.fops = &gate_fops,
};
module_misc_device(gate);

MODULE_DESCRIPTION("BloodTest selftest: a file that is slow to close");
MODULE_LICENSE("GPL");
