// SPDX-License-Identifier: GPL-2.0
/* Runs the rules, puts causes before their symptoms, and gives the verdict. */
#include "findings/rules.h"

static const struct {
	const char *name;
	bool (*find)(const struct context *ctx, struct finding *finding);
} rules[NR_FINDINGS] = {
	[FINDING_OOM_KILL] = { "oom-kill", find_oom_kill },
	[FINDING_CGROUP_MEMORY_LIMIT] = { "cgroup-memory-limit", find_cgroup_memory_limit },
	[FINDING_MEMORY_PRESSURE] = { "memory-pressure", find_memory_pressure },
	[FINDING_CPU_STEAL] = { "cpu-steal", find_cpu_steal },
	[FINDING_CPU_THROTTLED] = { "cpu-throttled", find_cpu_throttled },
	[FINDING_SHORT_LIVED] = { "short-lived-processes", find_short_lived },
	[FINDING_INTERRUPT_LOAD] = { "interrupt-load", find_interrupt_load },
	[FINDING_SWITCH_STORM] = { "context-switch-storm", find_switch_storm },
	[FINDING_KERNEL_TIME] = { "kernel-time", find_kernel_time },
	[FINDING_CPU_SATURATED] = { "cpu-saturated", find_cpu_saturated },
	[FINDING_IO_SATURATED] = { "io-saturated", find_io_saturated },
	[FINDING_SUSPENDED] = { "suspended", find_hang },
	[FINDING_STALLED_MOUNT] = { "stalled-mount", find_hang },
	[FINDING_DEADLOCK] = { "deadlock", find_hang },
	[FINDING_LOCK_WAIT] = { "lock-wait", find_hang },
	[FINDING_STALLED_READER] = { "stalled-reader", find_hang },
	[FINDING_UNANSWERED_REQUESTS] = { "unanswered-requests", find_hang },
	[FINDING_BLOCKED_TASKS] = { "blocked-tasks", find_blocked_tasks },
	[FINDING_NETWORK_ERRORS] = { "network-errors", find_network_errors },
	[FINDING_ZOMBIES] = { "zombies", find_zombies },
	[FINDING_LIMIT_NEAR] = { "limit-near", find_limit_near },
	[FINDING_HOT_THREAD] = { "hot-thread", find_hot_thread },
};

/* What the victims of a finding waited in, for find_victims() */
static const u8 victim_kinds[NR_FINDINGS] = {
	[FINDING_CGROUP_MEMORY_LIMIT] = BLOODTEST_WAIT_MEMORY,
	[FINDING_MEMORY_PRESSURE] = BLOODTEST_WAIT_MEMORY,
	[FINDING_CPU_THROTTLED] = WAIT_RUNNING,
	[FINDING_CPU_SATURATED] = WAIT_RUNNING,
	[FINDING_IO_SATURATED] = BLOODTEST_WAIT_DISK,
};

const char *finding_name(enum finding_id id)
{
	return rules[id].name;
}

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { "note", "warning", "critical" };

	return names[severity];
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { "healthy", "warning", "critical", "unknown" };

	return names[verdict];
}

static bool explains(const struct finding *cause, const struct finding *symptom)
{
	if (cause->id >= symptom->id || !(cause->explains & 1U << symptom->id))
		return false;
	if (rules[cause->id].find != find_hang)
		return true;
	if (cause->severity == SEVERITY_NOTE)
		return false;
	/* Its victim must be on the symptom's chain. */
	for (size_t i = 0; cause->chain.count && i < symptom->chain.count; i++)
		if (symptom->chain.links[i].tid == cause->chain.links->tid)
			return true;
	return false;
}

/*
 * A cause is as bad as the worst that it leads to. It also has the lower id, so
 * sorting by severity and id puts it before its symptoms.
 */
static void rank(struct finding *found, size_t count, struct findings *findings)
{
	for (size_t i = count; i--;)
		for (size_t later = i + 1; later < count; later++)
			if (explains(&found[i], &found[later]))
				found[i].severity = max(found[i].severity, found[later].severity);

	for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_NOTE; severity--)
		for (size_t i = 0; i < count; i++)
			if ((int)found[i].severity == severity)
				findings->list[findings->count++] = found[i];

	for (size_t i = 0; i < count; i++)
		for (size_t earlier = i; earlier--;)
			if (explains(&findings->list[earlier], &findings->list[i]))
				findings->list[i].cause = &findings->list[earlier];
}

static const char *explain_unknown(const struct context *ctx, const struct vital *gap)
{
	char label[VITAL_TEXT_SIZE];

	vital_label(gap, label);
	if (gap->at_least)
		return ctx_printf(ctx, "Nothing was found, but \"%s\" is only a lower bound.",
				  label);
	return ctx_printf(ctx, "Nothing was found, but \"%s\" was not measured (%s).", label,
			  gap->reason);
}

/* Finding nothing proves nothing about what was not measured. */
static void judge_without_findings(const struct context *ctx, struct findings *findings)
{
	bool lost_waits = container_lost(ctx->checkup->container, asleep_layout.name) ||
			  container_lost(ctx->checkup->container, holder_layout.name);
	const struct vitals *vitals = ctx->vitals;
	const struct vital *decisive = NULL;
	bool bounds = false;
	size_t gaps = 0;

	for (size_t i = 0; i < vitals->count; i++) {
		const struct vital *vital = &vitals->list[i];

		/* --range NAME=off is how to say that a metric does not matter. */
		if (!vital_is_gap(vital) || vital->normal.kind == RANGE_NONE)
			continue;
		gaps++;
		bounds |= vital->at_least;
		if (!decisive && (vital->cut_short || vital->metric->flags & METRIC_ESSENTIAL))
			decisive = vital;
	}
	findings->verdict = decisive || lost_waits ? VERDICT_UNKNOWN : VERDICT_HEALTHY;
	if (decisive)
		findings->verdict_text = explain_unknown(ctx, decisive);
	else if (lost_waits)
		findings->verdict_text = "Nothing was found, but some waits were not looked into.";
	else if (gaps)
		findings->verdict_text =
			ctx_printf(ctx, "Nothing was found wrong; %zu %s not measured%s.", gaps,
				   gaps == 1 ? "test was" : "tests were", bounds ? " in full" : "");
	else
		findings->verdict_text = "Nothing was found wrong.";
}

const struct findings *findings_find(const struct checkup *checkup)
{
	static const struct profile narrowed = { .missing = "only one cgroup was sampled" };
	struct context ctx = {
		checkup, checkup->accounts, checkup->vitals,
		checkup->profile->cgroup ? &narrowed : checkup->profile, checkup->arena,
		hangs_find(checkup), 0,
	};
	struct findings *findings = arena_alloc(checkup->arena, 1, sizeof(*findings));
	struct finding found[MAX_FINDINGS];
	const struct finding *first;
	size_t count = 0;

	for (int id = 0; id < NR_FINDINGS; id++) {
		size_t most = rules[id].find == find_hang ? MOST_OF_AN_ID : 1;

		for (ctx.earlier = 0; ctx.earlier < most; ctx.earlier++, count++) {
			found[count] = (struct finding){ .id = id, .severity = SEVERITY_WARNING };
			if (!rules[id].find(&ctx, &found[count]))
				break;
			if (victim_kinds[id])
				find_victims(&ctx, &found[count], victim_kinds[id]);
		}
	}
	findings->list = arena_alloc(checkup->arena, count, sizeof(*findings->list));
	first = findings->list;
	rank(found, count, findings);

	if (count && first->severity > SEVERITY_NOTE) {
		findings->verdict = first->severity == SEVERITY_CRITICAL ? VERDICT_CRITICAL :
									   VERDICT_WARNING;
		findings->verdict_text = first->summary;
	} else {
		judge_without_findings(&ctx, findings);
	}
	return findings;
}
