// SPDX-License-Identifier: GPL-2.0
/* The directory perf/. */
#include <linux/debugfs.h>

#include "debugfs.h"
#include "event.h"
#include "perf.h"

/* All guarded by bloodtest_settings_lock. */
static u64 type = PERF_TYPE_SOFTWARE;
static u64 freq = 200;
static u64 period = 1000;
static struct bloodtest_event_config event = {
	.config	= { PERF_COUNT_SW_CPU_CLOCK },
	.freq	= true,
	.cpus	= cpu_possible_mask,
};

static int setting_get(void *setting, u64 *value)
{
	guard(mutex)(&bloodtest_settings_lock);
	*value = *(u64 *)setting;
	return 0;
}

static int setting_set(void *setting, u64 value)
{
	struct bloodtest_event_config rate = { .period = value, .freq = setting == &freq };
	bool is_rate = setting == &freq || setting == &period;

	if (is_rate && bloodtest_event_check(&rate))
		return -EINVAL;
	if (setting == &type && value > U32_MAX)
		return -ERANGE;

	guard(mutex)(&bloodtest_settings_lock);
	*(u64 *)setting = value;
	if (is_rate)
		event.freq = rate.freq;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(setting_fops, setting_get, setting_set, "%llu\n");

static void add_settings(struct dentry *dir)
{
	debugfs_create_file_unsafe("perf_type", 0600, dir, &type, &setting_fops);
	debugfs_create_file_unsafe("perf_config", 0600, dir, &event.config[0], &setting_fops);
	debugfs_create_file_unsafe("perf_freq", 0600, dir, &freq, &setting_fops);
	debugfs_create_file_unsafe("perf_period", 0600, dir, &period, &setting_fops);
}

static void show(struct seq_file *m, struct bloodtest_checkup *checkup, const void *record)
{
	bloodtest_show_sample(m, checkup, record);
}

static void configure(struct bloodtest_config *config, u32 rec_max)
{
	event.type = type;
	event.period = event.freq ? freq : period;
	config->collect |= BLOODTEST_COLLECT(perf);
	config->perf_records = rec_max;
	config->sample = &event;
}

struct bloodtest_recorder bloodtest_perf_recorder = {
	.name		= "perf",
	.layout		= &bloodtest_perf_layout,
	.per_cpu	= true,
	.show		= show,
	.add_settings	= add_settings,
	.configure	= configure,
	.rec_max	= 210,
};
