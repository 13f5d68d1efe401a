// SPDX-License-Identifier: GPL-2.0
/* The debugfs front end: reading "test" takes a checkup of one second. */
#include <linux/debugfs.h>
#include <linux/hrtimer.h>
#include <linux/sched/signal.h>
#include <linux/seq_buf.h>

#include "../cpu.h"
#include "debugfs.h"

DEFINE_MUTEX(bloodtest_settings_lock);	/* see struct bloodtest_recorder */

/* Readers of "test" take turns under this. It also guards their private_data. */
static DEFINE_MUTEX(run_lock);

static struct bloodtest_recorder * const recorders[] = {
	&bloodtest_task_recorder,
	PTR_IF(IS_ENABLED(CONFIG_BLOODTEST_PROFILE), &bloodtest_perf_recorder),
	NULL	/* one that is not built also ends the list, so put it last */
};

#define for_each_recorder(recorder, i)	for (i = 0; ((recorder) = recorders[i]); i++)

/* Leaves a bit in @used for each recorder that takes part. */
static struct bloodtest_checkup *create_checkup(unsigned long *used)
{
	struct bloodtest_config config = { .collect = BLOODTEST_COLLECT(cpu) };
	struct bloodtest_recorder *recorder;
	unsigned int i;

	guard(mutex)(&bloodtest_settings_lock);
	for_each_recorder(recorder, i) {
		if (recorder->on) {
			recorder->configure(&config, &recorder->rec_max);
			*used |= BIT(i);
		}
	}
	return bloodtest_create(&config);
}

static void publish(struct bloodtest_checkup *checkup, unsigned long used)
{
	struct bloodtest_recorder *recorder;
	unsigned int i;

	guard(mutex)(&bloodtest_settings_lock);
	for_each_recorder(recorder, i) {
		if (recorder->on && (used & BIT(i))) {
			bloodtest_put(recorder->last);
			recorder->last = bloodtest_get(checkup);
		}
	}
}

static int sleep_until(ktime_t end)
{
	do {
		/* Not ERESTARTSYS: under a periodic signal, no run would ever end. */
		if (signal_pending(current))
			return -ERESTARTNOHAND;
		set_current_state(TASK_INTERRUPTIBLE);
	} while (schedule_hrtimeout(&end, HRTIMER_MODE_ABS));
	return 0;
}

static char *cpu_table(struct bloodtest_checkup *checkup)
{
	struct bloodtest_pages *cpus = bloodtest_find_stream(checkup, &bloodtest_cpu_layout, -1);
	size_t size = cpus->count * (NR_STATS + 1) * sizeof(" 18446744073709551615") + 1;
	const struct bloodtest_cpu_record *record;
	char *text = kvzalloc(size, BLOODTEST_GFP);
	struct seq_buf s;

	if (!text)
		return NULL;

	seq_buf_init(&s, text, size);
	bloodtest_for_each_record(record, cpus) {
		seq_buf_printf(&s, "cpu%u", record->cpu);
		for (int i = 0; i < NR_STATS; i++)
			seq_buf_printf(&s, " %llu", record->times[i]);
		seq_buf_putc(&s, '\n');
	}
	return text;
}

static int run(struct file *file)
{
	struct bloodtest_checkup *checkup;
	unsigned long used = 0;
	char *text;
	int err;

	checkup = create_checkup(&used);
	if (IS_ERR(checkup))
		return PTR_ERR(checkup);

	err = bloodtest_start(checkup, BLOODTEST_DEBUGFS_SLOT) ?:
	      sleep_until(checkup->start_ns + NSEC_PER_SEC) ?: bloodtest_finish(checkup);
	if (err)
		goto close;

	text = cpu_table(checkup);
	if (!text) {
		err = -ENOMEM;
		goto close;
	}
	publish(checkup, used);
	/* Pairs with the acquire in test_read(). */
	smp_store_release(&file->private_data, text);
close:
	bloodtest_close(checkup);
	return err;
}

/* The text is made once and kept, so there is one run however it is read. */
static ssize_t test_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	/* Pairs with the release in run(); one that has its text waits for nobody. */
	if (!smp_load_acquire(&file->private_data)) {
		int err = mutex_lock_interruptible(&run_lock);

		if (err)
			return -ERESTARTNOHAND;
		if (!file->private_data)
			err = run(file);
		mutex_unlock(&run_lock);
		if (err)
			return err;
	}
	return simple_read_from_buffer(buf, size, pos, file->private_data,
				       strlen(file->private_data));
}

static int test_release(struct inode *inode, struct file *file)
{
	kvfree(file->private_data);
	return 0;
}

static const struct file_operations test_fops = {
	.read		= test_read,
	.llseek		= default_llseek,
	.release	= test_release,
};

static int __init bloodtest_debugfs_init(void)
{
	struct dentry *dir = debugfs_create_dir("bloodtest", NULL);
	struct bloodtest_recorder *recorder;
	unsigned int i;

	debugfs_create_file("test", 0400, dir, NULL, &test_fops);
	for_each_recorder(recorder, i)
		bloodtest_recorder_init(recorder, dir);
	return 0;
}
device_initcall(bloodtest_debugfs_init);
