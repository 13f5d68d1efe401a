// SPDX-License-Identifier: GPL-2.0
/* Findings of too little memory, in the machine or in a cgroup. */
#include <signal.h>

#include "findings/rules.h"
#include "lib/units.h"

/* Without PSI, this many major faults a second stand in for a stall. */
#define THRASHING_FAULTS	100

/*
 * After ten kills in a row the log no longer names the cgroup. @within stands in:
 * it is one that all the victims are known to have been in, or NULL.
 */
static void blame_victims(const struct context *ctx, struct finding *finding, u64 count,
			  bool in_window, const char *within)
{
	const struct vitals *vitals = ctx->vitals;
	const struct oom_victim *last = &vitals->victims[vitals->nr_victims - 1];
	const char *where = "The machine", *detail = "";

	for (size_t i = 0; i < count && i < vitals->nr_victims; i++) {
		const struct oom_victim *victim = last - i;

		add_culprit(finding, (struct culprit){
			.pid = victim->pid,
			.comm = victim->comm,
			.cgroup = victim->cgroup && *victim->cgroup ? victim->cgroup : within,
		});
	}
	if (last->cgroup)
		where = *last->cgroup ? ctx_printf(ctx, "The cgroup %s", last->cgroup) : "A cgroup";
	if (!in_window)
		detail = ctx_printf(ctx, " %s ago", show_duration(last->age_ns).s);
	else if (within && !(last->cgroup && *last->cgroup))
		detail = ctx_printf(ctx, " in %s", within);
	finding_printf(ctx, finding, "%s ran out of memory, and the kernel killed %s[%u]%s.", where,
		       last->comm, last->pid, detail);
}

static u64 by_being_killed(const struct group *row, const void *data)
{
	const struct process *process = row->processes[0];

	return process_exited(process) && process->exit_code == SIGKILL ? by_memory(row, NULL) : 0;
}

/* Without the log, there is the cgroup's count, and whoever died of SIGKILL. */
static void guess_victims(const struct context *ctx, struct finding *finding,
			  const struct vital *cgroup)
{
	const char *path = vital_measured(cgroup) ? cgroup->subject : NULL;

	if (path)
		add_culprit(finding, (struct culprit){ .cgroup = path });
	finding_printf(ctx, finding, "Memory ran out, and the kernel killed a process%s%s.",
		       path ? " in " : "", path ?: "");
	finding_name_row(ctx, finding, "It was probably",
			 blame_heaviest(ctx, finding, path, by_being_killed, NULL));
}

/* A kill is a fact, and needs no second sign. */
bool find_oom_kill(const struct context *ctx, struct finding *finding)
{
	const struct vital *now = worst(ctx, METRIC_OOM_KILLS);
	const struct vital *recent = worst(ctx, METRIC_RECENT_OOM_KILLS);
	const struct vital *cgroup = worst(ctx, METRIC_CGROUP_OOM_KILLS);
	const struct vital *kills = vital_abnormal(now) ? now : recent;
	bool all_there = kills == now && vital_measured(cgroup) && cgroup->amount >= now->amount;

	if (!vital_abnormal(kills))
		return false;
	if (kills == now)
		finding->severity = SEVERITY_CRITICAL;
	add_evidence(finding, now);
	add_evidence(finding, recent);
	add_evidence(finding, cgroup);

	if (ctx->vitals->nr_victims)
		blame_victims(ctx, finding, kills->amount, kills == now,
			      all_there ? cgroup->subject : NULL);
	else
		guess_victims(ctx, finding, cgroup);
	if (kills->amount > 1)
		finding_printf(ctx, finding, "There were %s%llu kills in all.",
			       kills->at_least ? "at least " : "", kills->amount);
	finding->next = "dmesg lists who held the memory; raise the limit, or find the leak";
	return true;
}

static bool faults_heavily(const struct context *ctx, const char *path)
{
	const struct cgroup *cgroup = find_cgroup(ctx->accounts, path);

	return cgroup && (double)or_zero(cgroup->usage.major_faults) * NSEC_PER_SEC /
			 ctx->checkup->window_ns >= THRASHING_FAULTS;
}

/* Whether a good part of what the disks moved was swap, or evicted pages coming back. */
static bool paging_loads_disks(const struct context *ctx)
{
	static const enum metric_id paging[] = { METRIC_REFAULTS, METRIC_SWAP_IN, METRIC_SWAP_OUT };
	double moved = 0;

	for_each_vital(vital, ctx->vitals, METRIC_DISK_READ)
		moved += vital->value;
	for_each_vital(vital, ctx->vitals, METRIC_DISK_WRITTEN)
		moved += vital->value;
	for (size_t i = 0; moved && i < ARRAY_SIZE(paging); i++)
		if (at_least(worst(ctx, paging[i]), moved / 4))
			return true;
	return false;
}

static unsigned int symptoms_of_reclaim(const struct context *ctx)
{
	unsigned int symptoms = 0;

	if (vital_abnormal(worst(ctx, METRIC_MEMORY_PRESSURE)))
		symptoms |= EXPLAINS(KERNEL_TIME);
	if (paging_loads_disks(ctx))
		symptoms |= EXPLAINS(KERNEL_TIME) | EXPLAINS(IO_SATURATED) |
			    EXPLAINS(BLOCKED_TASKS) | EXPLAINS(INTERRUPT_LOAD);
	return symptoms;
}

/* Page cache fills any limit in time, so being full is no trouble by itself. */
static bool suffers(const struct context *ctx, const struct vital *used, const struct vital *wait)
{
	/* Over memory.high, a task can sleep for the whole window on one hit. */
	if (!vital_measured(same_subject(ctx, used, METRIC_CGROUP_MEMORY_HITS)) &&
	    used->amount <= used->base)
		return false;
	return vital_measured(wait) ? vital_abnormal(wait) : faults_heavily(ctx, used->subject);
}

/* The fullest of those that suffer, and of those with a long stall if any has one. */
static const struct vital *sickest_cgroup(const struct context *ctx)
{
	const struct vital *fullest = NULL;

	for_each_abnormal(used, ctx, METRIC_CGROUP_MEMORY_USED) {
		const struct vital *wait = same_subject(ctx, used, METRIC_CGROUP_MEMORY_PRESSURE);

		if (!suffers(ctx, used, wait))
			continue;
		if (at_least(wait, CRITICAL_STALL))
			return used;
		fullest = fullest ?: used;
	}
	return fullest;
}

bool find_cgroup_memory_limit(const struct context *ctx, struct finding *finding)
{
	const struct vital *used = sickest_cgroup(ctx), *wait;
	const struct group *row;
	const char *path, *harm;

	if (!used)
		return false;
	path = used->subject;
	wait = same_subject(ctx, used, METRIC_CGROUP_MEMORY_PRESSURE);
	if (at_least(wait, CRITICAL_STALL))
		finding->severity = SEVERITY_CRITICAL;
	finding->explains = symptoms_of_reclaim(ctx);
	if (!vital_abnormal(worst(ctx, METRIC_MEMORY_AVAILABLE)))
		finding->explains |= EXPLAINS(MEMORY_PRESSURE);
	add_evidence(finding, used);
	add_evidence(finding, wait);
	add_evidence(finding, same_subject(ctx, used, METRIC_CGROUP_MEMORY_HITS));
	add_culprit(finding, (struct culprit){ .cgroup = path });
	row = blame_heaviest(ctx, finding, path, by_memory, NULL);
	harm = !vital_measured(wait) ? "keeps reading its pages back" :
	       ctx_printf(ctx, "waited for memory %.0f%% of the time", wait->value);
	finding_printf(ctx, finding, "The cgroup %s is at its memory limit of %s, and %s.", path,
		       show_bytes(used->base).s, harm);
	finding_name_row(ctx, finding, "Its largest process is", row);
	finding->next = "raise its memory.max or memory.high, or make it use less";
	return true;
}

bool find_memory_pressure(const struct context *ctx, struct finding *finding)
{
	const struct vital *wait = worst(ctx, METRIC_MEMORY_PRESSURE);
	const struct vital *available = worst(ctx, METRIC_MEMORY_AVAILABLE);
	const struct vital *direct = worst(ctx, METRIC_RECLAIM_DIRECT);
	const struct vital *refaults = worst(ctx, METRIC_REFAULTS);
	const struct vital *swap_in = worst(ctx, METRIC_SWAP_IN);
	/* A cgroup at its limit causes stalls and paging too, but neither of these. */
	bool reclaiming = at_least(direct, 1) ||
			  at_least(worst(ctx, METRIC_RECLAIM_BACKGROUND), 1);
	bool low = vital_abnormal(available);
	bool paging = vital_abnormal(refaults) || vital_abnormal(swap_in);
	const struct group *row;
	const char *harm;

	if (vital_abnormal(wait) ? !low && !reclaiming :
	    !(paging && reclaiming && (low || !vital_measured(wait))))
		return false;
	if (at_least(wait, CRITICAL_STALL) || (low && vital_abnormal(wait) && paging))
		finding->severity = SEVERITY_CRITICAL;
	finding->explains = symptoms_of_reclaim(ctx);
	add_evidence(finding, wait);
	add_evidence(finding, available);
	add_evidence(finding, vital_abnormal(swap_in) ? swap_in : refaults);
	add_evidence(finding, direct);
	row = blame_heaviest(ctx, finding, NULL, by_memory, NULL);
	harm = !vital_abnormal(wait) ? "pages are evicted and then read back" :
	       ctx_printf(ctx, "work waited for it %.0f%% of the time", wait->value);
	finding_printf(ctx, finding, "Memory is short: %s.", harm);
	finding_name_row(ctx, finding, "The largest process is", row);
	finding->next = "stop or limit the largest, look for full tmpfs mounts, or add memory";
	return true;
}
