// SPDX-License-Identifier: GPL-2.0
/* The directory perf/: where each CPU was, and for whom, at each overflow of an event. */
#include <linux/debugfs.h>
#include <linux/filter.h>
#include <linux/kallsyms.h>
#include <linux/modules_update.h>
#include <linux/seq_file.h>

#include "../profile/sampler.h"
#include "../walk.h"
#include "debugfs.h"
#include "perf.h"

static const struct bloodtest_field perf_fields[] = {
	BLOODTEST_FIELD(struct bloodtest_perf_record, u64, pc),
	BLOODTEST_FIELD(struct bloodtest_perf_record, u8, is_user),
	BLOODTEST_FIELD(struct bloodtest_perf_record, s16, oom_score_adj),
	BLOODTEST_FIELD_CHARS(struct bloodtest_perf_record, comm),
};

const struct bloodtest_layout bloodtest_perf_layout =
	BLOODTEST_LAYOUT("perf", struct bloodtest_perf_record, perf_fields);

struct perf_state {
	struct bloodtest_sampler sampler;	/* must come first */
	unsigned long modules_version;		/* before the first sample */
};

/* Whether @pc still belongs to the code that it did during the window. */
static bool same_code(struct bloodtest_checkup *checkup, unsigned long pc)
{
	struct perf_state *state = bloodtest_state(checkup, perf);
	u64 bpf_since;

	if (core_kernel_text(pc))
		return true;

	bpf_since = bpf_text_add_time(pc);
	if (bpf_since)
		return bpf_since <= checkup->start_ns;
	return state->modules_version == modules_update_version();
}

static void show(struct seq_file *m, struct bloodtest_checkup *checkup, const void *data)
{
	const struct bloodtest_perf_record *record = data;
	char symbol[KSYM_SYMBOL_LEN] = "";

	if (!record->is_user) {
		sprint_symbol(symbol, record->pc);
		/* Asked afterwards, so that a change during the lookup counts too. */
		if (!same_code(checkup, record->pc))
			sprintf(symbol, "0x%llx", record->pc);
	}

	seq_puts(m, record->is_user ? "u " : "k ");
	bloodtest_show_name(m, record->comm, sizeof(record->comm));
	seq_printf(m, "\t\t%d\t%s[0x%llx]\n", record->oom_score_adj, symbol, record->pc);
}

static void take(struct bloodtest_sampler_cpu *cpu, struct perf_event *event, u64 now, u64 period,
		 struct pt_regs *regs)
{
	struct bloodtest_perf_record *record = bloodtest_pages_append(cpu->samples);

	if (!record)
		return;

	/* A guest's time is user time, and its address is none of the kernel's. */
	record->pc = bloodtest_sample_in_guest() ? perf_guest_get_ip() : instruction_pointer(regs);
	record->is_user = bloodtest_sample_in_guest() || user_mode(regs);
	record->oom_score_adj = READ_ONCE(current->signal->oom_score_adj);
	bloodtest_copy_comm(record->comm, bloodtest_current_leader());
}

static int perf_prepare(struct bloodtest_checkup *checkup, void *data,
			const struct bloodtest_config *config)
{
	const u32 *rec_max = config->settings[BLOODTEST_ID_perf];
	struct perf_state *state = data;

	state->modules_version = modules_update_version();
	state->sampler.layout = &bloodtest_perf_layout;
	state->sampler.take = take;
	state->sampler.max_records = *rec_max;
	state->sampler.reserve = *rec_max;
	return bloodtest_sampler_open(checkup, &state->sampler, config->sample);
}

const struct bloodtest_collector bloodtest_perf_collector = {
	.needs		= BLOODTEST_COLLECT(events),
	.size		= sizeof(struct perf_state),
	.prepare	= perf_prepare,
	.start		= bloodtest_sampler_start,
	.stop		= bloodtest_sampler_stop,
	.cancel		= bloodtest_sampler_cancel,
	.release	= bloodtest_sampler_release,
};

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

static void configure(struct bloodtest_config *config, const u32 *rec_max)
{
	event.type = type;
	event.period = event.freq ? freq : period;
	config->collect |= BLOODTEST_COLLECT(perf);
	config->settings[BLOODTEST_ID_perf] = rec_max;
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
