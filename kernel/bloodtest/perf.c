// SPDX-License-Identifier: GPL-2.0
/* Where each CPU was, and for whom, at each overflow of an event. */
#include <linux/filter.h>
#include <linux/kallsyms.h>
#include <linux/modules_update.h>
#include <linux/seq_file.h>

#include "event.h"
#include "perf.h"
#include "walk.h"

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
	struct perf_state *state = checkup->state[BLOODTEST_ID_perf];
	u64 bpf_since;

	if (core_kernel_text(pc))
		return true;

	bpf_since = bpf_text_add_time(pc);
	if (bpf_since)
		return bpf_since <= checkup->start_ns;
	return state->modules_version == modules_update_version();
}

void bloodtest_show_sample(struct seq_file *m, struct bloodtest_checkup *checkup,
			   const struct bloodtest_perf_record *record)
{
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

static void take(struct bloodtest_sampler_cpu *cpu, u64 now, u64 period, struct pt_regs *regs)
{
	struct bloodtest_perf_record *record = bloodtest_pages_append(cpu->samples);

	if (!record)
		return;

	record->pc = instruction_pointer(regs);
	record->is_user = user_mode(regs);
	record->oom_score_adj = READ_ONCE(current->signal->oom_score_adj);
	bloodtest_copy_comm(record->comm, bloodtest_current_leader());
}

static int perf_prepare(struct bloodtest_checkup *checkup, void *data,
			const struct bloodtest_config *config)
{
	struct perf_state *state = data;

	state->modules_version = modules_update_version();
	state->sampler.layout = &bloodtest_perf_layout;
	state->sampler.take = take;
	state->sampler.max_records = config->perf_records;
	state->sampler.reserve = config->perf_records;
	return bloodtest_sampler_open(checkup, &state->sampler, config);
}

static int perf_settle(struct bloodtest_checkup *checkup, void *data)
{
	bloodtest_sampler_close(data);
	return 0;
}

const struct bloodtest_collector bloodtest_perf_collector = {
	.size		= sizeof(struct perf_state),
	.prepare	= perf_prepare,
	.start		= bloodtest_sampler_start,
	.stop		= bloodtest_sampler_stop,
	.settle		= perf_settle,
	.cancel		= bloodtest_sampler_stop,
	.release	= bloodtest_sampler_close,
};
