// SPDX-License-Identifier: GPL-2.0
/* Choosing and naming a finding's evidence and culprits. */
#include "findings/rules.h"
#include "model/vitals/derive.h"

#define MAX_ROWS_BLAMED	3

void add_evidence(struct finding *finding, const struct vital *vital)
{
	if (vital_measured(vital) && finding->nr_evidence < MAX_EVIDENCE)
		finding->evidence[finding->nr_evidence++] = vital;
}

void add_culprit(struct finding *finding, struct culprit culprit)
{
	for (size_t i = 0; culprit.pid && i < finding->nr_culprits; i++)
		if (finding->culprits[i].pid == culprit.pid)
			return;
	if (finding->nr_culprits < MAX_CULPRITS)
		finding->culprits[finding->nr_culprits++] = culprit;
}

static const char *cgroup_of(const struct process *process)
{
	return process->cgroup ? process->cgroup->path : NULL;
}

void blame_process(struct finding *finding, const struct process *process, bool parent)
{
	if (process)
		add_culprit(finding, (struct culprit){
			.pid = process->pid,
			.comm = process->name,
			.cgroup = cgroup_of(process),
			.parent = parent,
		});
}

static const struct process *starter(const struct group *row)
{
	return row_came_and_went(row) ? row->parent : NULL;
}

static void blame_row(struct finding *finding, const struct group *row)
{
	if (row->count == 1)
		blame_process(finding, row->processes[0], false);
	else
		add_culprit(finding, (struct culprit){
			.comm = row->name,
			.cgroup = cgroup_of(row->processes[0]),
		});
	blame_process(finding, starter(row), true);
}

u64 by_cpu(const struct group *row, const void *data)
{
	return or_zero(row->usage.cpu_ns);
}

u64 by_memory(const struct group *row, const void *data)
{
	return or_zero(add_measured(row->rss_bytes, row->processes[0]->swap_bytes));
}

static bool suspect(const struct context *ctx, const struct group *row, const char *cgroup)
{
	const struct process *process = row->processes[0];

	if (process->pid == ctx->checkup->about.tool_pid || process->stuck_helper)
		return false;
	return !cgroup || (process->cgroup && cgroup_within(process->cgroup->path, cgroup));
}

const struct group *blame_heaviest(const struct context *ctx, struct finding *finding,
				   const char *cgroup, weigh_fn *weigh, const void *data)
{
	const struct view *machine = &ctx->accounts->machine;
	struct {
		const struct group *row;
		u64 weight;
	} top[MAX_ROWS_BLAMED + 1] = {};

	for (size_t i = 0; i < machine->nr_rows; i++) {
		const struct group *row = &machine->rows[i];
		u64 weight = suspect(ctx, row, cgroup) ? weigh(row, data) : 0;
		int place = MAX_ROWS_BLAMED;

		for (; place && weight > top[place - 1].weight; place--)
			top[place] = top[place - 1];
		top[place].row = row;
		top[place].weight = weight;
	}
	/* A bystander is not named beside a culprit four times its weight. */
	for (int i = 0; i < MAX_ROWS_BLAMED && top[i].weight > top[0].weight / 4; i++)
		blame_row(finding, top[i].row);
	return top[0].row;
}

void add_victim(struct finding *finding, const struct process *process)
{
	if (process && finding->nr_victims < MAX_CULPRITS)
		finding->victims[finding->nr_victims++] = (struct culprit){
			.pid = process->pid, .comm = process->name, .cgroup = cgroup_of(process),
		};
}

static u64 waited(const struct usage *usage, u8 kind)
{
	return or_zero(kind == WAIT_RUNNING ? usage->wait_ns : usage->sleep_ns[kind]);
}

static void find_chain(const struct context *ctx, struct finding *finding,
		       const struct process *process)
{
	struct wait link = link_of(ctx->checkup, process->pid, 0);

	if (link.kind != BLOODTEST_WAIT_DISK)
		return;
	link.what = finding->culprits->device ?:
		    ctx_printf(ctx, "the I/O limit of %s", finding->culprits->cgroup);
	finding->chain = chain_through(ctx->checkup, link);
}

void find_victims(const struct context *ctx, struct finding *finding, u8 kind)
{
	const struct view *machine = &ctx->accounts->machine;
	/* A finding on a cgroup's limit names that first. */
	const char *cgroup = finding->culprits->comm ? NULL : finding->culprits->cgroup;
	const struct group *top[MAX_CULPRITS + 1] = {};

	for (size_t i = 0; i < machine->nr_rows; i++) {
		const struct group *row = &machine->rows[i];
		u64 ns = waited(&row->usage, kind);
		int place = MAX_CULPRITS;

		if (ns < ctx->checkup->window_ns / 20 || !suspect(ctx, row, cgroup) ||
		    row->processes[0]->flags & BLOODTEST_TASK_KERNEL)
			continue;
		for (; place && (!top[place - 1] || ns > waited(&top[place - 1]->usage, kind));
		     place--)
			top[place] = top[place - 1];
		top[place] = row;
	}
	for (int i = 0; i < MAX_CULPRITS && top[i]; i++) {
		add_victim(finding, top[i]->processes[0]);
		if (top[i]->count > 1)
			finding->victims[i].pid = 0;
		if (kind == BLOODTEST_WAIT_DISK && finding->chain.count < 2)
			find_chain(ctx, finding, top[i]->processes[0]);
	}
}

const char *name_process(const struct context *ctx, const struct process *process)
{
	return ctx_printf(ctx, "%s[%u]", process->name, process->pid);
}

const char *name_row(const struct context *ctx, const struct group *row)
{
	const char *name = row->count == 1 ? name_process(ctx, row->processes[0]) :
					     ctx_printf(ctx, "%s x%zu%s", row->name, row->count,
							ctx->accounts->incomplete ? "+" : "");

	if (!starter(row))
		return name;
	return ctx_printf(ctx, "%s, started by %s", name, name_process(ctx, starter(row)));
}

void finding_append(const struct context *ctx, struct finding *finding, const char *words)
{
	const char *summary = finding->summary ?: "";
	bool new_sentence = *summary && summary[strlen(summary) - 1] == '.' && *words != '.';

	finding->summary = ctx_printf(ctx, "%s%s%s", summary, new_sentence ? " " : "", words);
}

void finding_name_row(const struct context *ctx, struct finding *finding, const char *lead,
		      const struct group *row)
{
	if (row)
		finding_printf(ctx, finding, "%s %s.", lead, name_row(ctx, row));
}

const char *pid_command(const struct context *ctx, const struct group *row,
			const char *otherwise)
{
	const struct process *process = row ? starter(row) ?: row->processes[0] : NULL;

	if (!process || process_exited(process))
		return otherwise;
	return ctx_printf(ctx, "bloodtest --pid %u", process->pid);
}
