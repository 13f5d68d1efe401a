// SPDX-License-Identifier: GPL-2.0
/* Findings of too little CPU: stolen, throttled, or all used. */
#include "findings/rules.h"
#include "model/vitals/derive.h"

/* Below this share of the machine's time at work, stolen time delayed little. */
#define STEAL_MIN_WORK	10
#define CRITICAL_STEAL	30

bool find_cpu_steal(const struct context *ctx, struct finding *finding)
{
	const struct vital *steal = worst(ctx, METRIC_CPU_STEAL);
	const struct vital *pressure = worst(ctx, METRIC_CPU_PRESSURE);
	double work = percent(ctx->accounts->machine.usage.cpu_ns,
			      ctx->accounts->total.online_ns);

	if (!vital_abnormal(steal) || !(work >= STEAL_MIN_WORK || vital_abnormal(pressure)))
		return false;
	if (steal->value >= CRITICAL_STEAL)
		finding->severity = SEVERITY_CRITICAL;
	finding->explains = EXPLAINS(CPU_SATURATED);
	add_evidence(finding, steal);
	add_evidence(finding, worst(ctx, METRIC_CPU_BUSY));
	add_evidence(finding, pressure);
	add_culprit(finding, (struct culprit){ .device = "hypervisor" });
	finding_printf(ctx, finding,
		       "The host took %.0f%% of this machine's CPU time while it had work to do.",
		       steal->value);
	finding->next = "check the host's load and this machine's CPU credits, or move it";
	return true;
}

bool find_cpu_throttled(const struct context *ctx, struct finding *finding)
{
	for_each_abnormal(periods, ctx, METRIC_CGROUP_THROTTLED) {
		const struct vital *time = same_subject(ctx, periods, METRIC_CGROUP_THROTTLED_TIME);
		const struct vital *wait = same_subject(ctx, periods, METRIC_CGROUP_CPU_PRESSURE);
		const char *path = periods->subject;
		const struct group *row;

		/* The time is counted only when the throttle lifts, which can be much later. */
		if (periods->amount < 2 || !(vital_abnormal(time) || vital_abnormal(wait)))
			continue;
		if (at_least(wait, CRITICAL_STALL))
			finding->severity = SEVERITY_CRITICAL;
		add_evidence(finding, periods);
		add_evidence(finding, time);
		add_evidence(finding, wait);
		add_culprit(finding, (struct culprit){ .cgroup = path });
		row = blame_heaviest(ctx, finding, path, by_cpu, NULL);
		finding_printf(ctx, finding,
			       "The cgroup %s ran out of CPU quota in %llu of %llu periods.", path,
			       periods->amount, periods->base);
		finding_name_row(ctx, finding, "Most was used by", row);
		finding->next =
			ctx_printf(ctx, "raise its cpu.max, or see bloodtest --cgroup %s", path);
		return true;
	}
	return false;
}

static u64 by_cpu_on(const struct group *row, const void *data)
{
	const struct cpu *cpu = data;
	u64 weight = 0;

	for (size_t i = 0; i < row->count; i++) {
		const struct process *process = row->processes[i];

		for (size_t at = 0; at < process->nr_active; at++)
			if (process->threads[at].cpu == cpu->cpu)
				weight += or_zero(process->threads[at].usage.cpu_ns);
	}
	return weight;
}

/* The scheduler would have spread the work if it could, so it is pinned. */
static bool find_one_saturated(const struct context *ctx, struct finding *finding)
{
	const struct accounts *accounts = ctx->accounts;
	const struct vital *busy = worst(ctx, METRIC_CPU_BUSY);
	const struct vital *pressure = worst(ctx, METRIC_CPU_PRESSURE);
	u64 *waits, least = ctx->checkup->window_ns / 10 * 9;
	const struct group *row;

	if (!vital_abnormal(pressure) || busy->normal.kind == RANGE_NONE ||
	    vital_abnormal(worst(ctx, METRIC_CGROUP_THROTTLED)))
		return false;
	waits = arena_alloc(ctx->arena, accounts->nr_cpus, sizeof(*waits));
	for (size_t i = 0; i < accounts->nr_threads; i++) {
		const struct thread *thread = &accounts->threads[i];

		if (thread->cpu < accounts->nr_cpus)
			waits[thread->cpu] += or_zero(thread->usage.wait_ns);
	}

	for (size_t i = 0; i < accounts->nr_cpus; i++) {
		const struct cpu *cpu = &accounts->cpus[i];

		if (cpu->cpu != i || waits[i] < least ||
		    !(percent(cpu->busy_ns, cpu->online_ns) >= busy->normal.limit))
			continue;
		add_evidence(finding, pressure);
		add_evidence(finding, busy);
		row = blame_heaviest(ctx, finding, NULL, by_cpu_on, cpu);
		finding_printf(ctx, finding,
			       "CPU %u is saturated while others have room: work queued for it.",
			       cpu->cpu);
		finding_name_row(ctx, finding, "Most of it went to", row);
		finding->next = "look for CPU affinity (taskset -p) or a narrow cpuset";
		return true;
	}
	return false;
}

bool find_cpu_saturated(const struct context *ctx, struct finding *finding)
{
	const struct vital *busy = worst(ctx, METRIC_CPU_BUSY);
	const struct vital *pressure = worst(ctx, METRIC_CPU_PRESSURE);
	const struct vital *queued = worst(ctx, METRIC_CPU_WAIT);
	const struct group *row;
	const char *wait;

	if (!vital_abnormal(busy))
		return vital_measured(busy) && find_one_saturated(ctx, finding);
	if (!vital_abnormal(vital_measured(pressure) ? pressure : queued))
		return false;
	if (vital_measured(pressure) ? pressure->value >= CRITICAL_STALL : queued->value >= 100)
		finding->severity = SEVERITY_CRITICAL;
	add_evidence(finding, busy);
	add_evidence(finding, pressure);
	add_evidence(finding, queued);
	row = blame_heaviest(ctx, finding, NULL, by_cpu, NULL);
	if (vital_measured(pressure))
		wait = ctx_printf(ctx, "work waited for one %.0f%% of the time", pressure->value);
	else
		wait = ctx_printf(ctx, "%.1f threads were waiting for each", queued->value / 100);
	finding_printf(ctx, finding, "The CPUs are saturated: %s.", wait);
	finding_name_row(ctx, finding, "The largest share went to", row);
	finding->next = pid_command(ctx, row, "shed some work, or add CPUs");
	return true;
}

bool find_hot_thread(const struct context *ctx, struct finding *finding)
{
	const struct vital *hottest = worst(ctx, METRIC_HOTTEST_THREAD);
	const struct thread *thread = hottest_thread(ctx->checkup);
	struct process *process;
	const char *function;

	if (!vital_abnormal(hottest) || !thread)
		return false;
	process = thread->process;
	function = profile_hottest_label(ctx->profile, &process, 1);
	finding->severity = SEVERITY_NOTE;
	add_evidence(finding, hottest);
	blame_process(finding, process, false);
	if (thread->tid != process->pid)
		finding_printf(ctx, finding, "The thread %s[%u] of ", thread->name, thread->tid);
	finding_printf(ctx, finding, "%s used %.0f%% of a CPU, and one thread can use no more.",
		       name_process(ctx, process), hottest->value);
	if (function)
		finding_printf(ctx, finding, "The process's hottest function is %s.", function);
	finding->next = ctx_printf(ctx, "if it should not be so busy, see bloodtest --pid %u",
				   process->pid);
	return true;
}
