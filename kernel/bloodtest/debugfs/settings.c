// SPDX-License-Identifier: GPL-2.0
/* The files that every recorder has, whether it is on or off. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "debugfs.h"

/*
 * Orders the creation and removal of result files. Removal waits for their
 * handlers, so this is a lock that none of those takes.
 */
static DEFINE_MUTEX(results_lock);

static int on_get(void *data, u64 *value)
{
	struct bloodtest_recorder *recorder = data;

	guard(mutex)(&bloodtest_settings_lock);
	*value = recorder->on;
	return 0;
}

static int on_set(void *data, u64 value)
{
	struct bloodtest_recorder *recorder = data;

	guard(mutex)(&results_lock);
	scoped_guard(mutex, &bloodtest_settings_lock) {
		if (recorder->on == !!value)
			return 0;
		recorder->on = value;
		bloodtest_put(recorder->last);
		recorder->last = NULL;
	}

	if (value)
		bloodtest_add_results(recorder);
	else
		bloodtest_remove_results(recorder);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE_SIGNED(on_fops, on_get, on_set, "%llu\n");

static int rec_max_get(void *data, u64 *value)
{
	struct bloodtest_recorder *recorder = data;

	guard(mutex)(&bloodtest_settings_lock);
	*value = recorder->rec_max;
	return 0;
}

static int rec_max_set(void *data, u64 value)
{
	struct bloodtest_recorder *recorder = data;
	u64 streams = recorder->per_cpu ? num_possible_cpus() : 1;
	struct bloodtest_pages trial;
	int err;

	err = bloodtest_pages_init(&trial, recorder->layout->size, value, NUMA_NO_NODE, NULL);
	if (err)
		return err;
	/* A third each, so that any two settings that were taken fit in one run. */
	if (3 * streams * trial.max_pages > bloodtest_max_memory() >> PAGE_SHIFT)
		return -ENOMEM;

	guard(mutex)(&bloodtest_settings_lock);
	recorder->rec_max = value;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(rec_max_fops, rec_max_get, rec_max_set, "%llu\n");

static int bin_format_show(struct seq_file *m, void *unused)
{
	const struct bloodtest_recorder *recorder = m->private;

	bloodtest_show_layout(m, recorder->layout);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(bin_format);

void __init bloodtest_recorder_init(struct bloodtest_recorder *recorder, struct dentry *parent)
{
	recorder->dir = debugfs_create_dir(recorder->name, parent);
	debugfs_create_file_unsafe("on", 0600, recorder->dir, recorder, &on_fops);
	debugfs_create_file_unsafe("rec_max", 0600, recorder->dir, recorder, &rec_max_fops);
	debugfs_create_file("bin_format", 0400, recorder->dir, recorder, &bin_format_fops);
	if (recorder->add_settings)
		recorder->add_settings(recorder->dir);
}
