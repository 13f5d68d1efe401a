/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_DEBUGFS_H
#define _BLOODTEST_DEBUGFS_H

#include "../checkup.h"

struct dentry;
struct seq_file;

/**
 * struct bloodtest_recorder - a directory in debugfs, with a collector behind it
 * @name:	of the directory
 * @layout:	of the records
 * @per_cpu:	there is a stream, and a directory, for each CPU
 * @show:	writes a record as text
 * @add_settings: creates the files that only this recorder has, if any
 * @configure:	asks for the collector; called under bloodtest_settings_lock
 * @rec_max:	the setting; guarded by bloodtest_settings_lock
 * @on:		likewise
 * @last:	the last run while it was on, or NULL; likewise
 * @dir:	the directory
 */
struct bloodtest_recorder {
	const char *name;
	const struct bloodtest_layout *layout;
	bool per_cpu;
	void (*show)(struct seq_file *m, struct bloodtest_checkup *checkup, const void *record);
	void (*add_settings)(struct dentry *dir);
	void (*configure)(struct bloodtest_config *config, const u32 *rec_max);

	u32 rec_max;
	bool on;
	struct bloodtest_checkup *last;
	struct dentry *dir;
};

/* Never held across a run, a copy to or from user space, or the removal of a file. */
extern struct mutex bloodtest_settings_lock;
extern struct bloodtest_recorder bloodtest_task_recorder;
extern struct bloodtest_recorder bloodtest_perf_recorder;

void bloodtest_show_layout(struct seq_file *m, const struct bloodtest_layout *layout);
void bloodtest_show_name(struct seq_file *m, const char *name, size_t size);

void bloodtest_recorder_init(struct bloodtest_recorder *recorder, struct dentry *parent);
void bloodtest_add_results(struct bloodtest_recorder *recorder);
void bloodtest_remove_results(struct bloodtest_recorder *recorder);

#endif /* _BLOODTEST_DEBUGFS_H */
