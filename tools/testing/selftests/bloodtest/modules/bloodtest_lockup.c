// SPDX-License-Identifier: GPL-2.0
/* Keeps a CPU's interrupts off while "locked" is set, for ten seconds at most. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/timekeeping.h>
#include <linux/workqueue.h>

static unsigned int cpu;
module_param(cpu, uint, 0444);
MODULE_PARM_DESC(cpu, "The CPU to lock up");

static bool locked;

static void spin(struct work_struct *work)
{
	u64 until = ktime_get_ns() + 10ULL * NSEC_PER_SEC;

	local_irq_disable();
	WRITE_ONCE(locked, true);
	while (READ_ONCE(locked) && ktime_get_ns() < until)
		cpu_relax();
	WRITE_ONCE(locked, false);
	local_irq_enable();
}

static DECLARE_WORK(spin_work, spin);

static int set_locked(const char *value, const struct kernel_param *param)
{
	bool wanted;

	if (kstrtobool(value, &wanted) || cpu >= nr_cpu_ids || !cpu_online(cpu))
		return -EINVAL;

	WRITE_ONCE(locked, false);
	flush_work(&spin_work);
	if (wanted)
		schedule_work_on(cpu, &spin_work);
	while (wanted && !READ_ONCE(locked))
		fsleep(USEC_PER_MSEC);
	return 0;
}

static int get_locked(char *buffer, const struct kernel_param *param)
{
	return sprintf(buffer, "%d\n", READ_ONCE(locked));
}

static const struct kernel_param_ops locked_ops = {
	.set = set_locked,
	.get = get_locked,
};
module_param_cb(locked, &locked_ops, NULL, 0644);
MODULE_PARM_DESC(locked, "Whether the CPU is locked up");

static void __exit lockup_exit(void)
{
	set_locked("0", NULL);
}
module_exit(lockup_exit);

MODULE_DESCRIPTION("BloodTest selftest: a CPU that takes no interrupt");
MODULE_LICENSE("GPL");
