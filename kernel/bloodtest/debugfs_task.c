// SPDX-License-Identifier: GPL-2.0
/* The directory task/. */
#include "debugfs.h"
#include "task.h"

static void show(struct seq_file *m, struct bloodtest_checkup *checkup, const void *record)
{
	bloodtest_show_task(m, record);
}

static void configure(struct bloodtest_config *config, u32 rec_max)
{
	config->collect |= BLOODTEST_COLLECT(task);
	config->task_records = rec_max;
}

struct bloodtest_recorder bloodtest_task_recorder = {
	.name		= "task",
	.layout		= &bloodtest_task_layout,
	.show		= show,
	.configure	= configure,
	.rec_max	= 1000,
};
