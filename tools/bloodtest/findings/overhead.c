// SPDX-License-Identifier: GPL-2.0
/* Findings of CPU time that goes on overhead: forks, interrupts, switches and the kernel. */
#include "findings/rules.h"
#include "model/vitals/derive.h"

/* One or two long commands are no stream. */
#define MIN_BIRTHS_PER_SECOND	10
#define MIN_BIRTHS		5
/* Without a flood, high interrupt time is more likely a host that paused us in one. */
#define MIN_INTERRUPT_RATE	2000
#define CRITICAL_INTERRUPT_TIME	80
/* Of the busy time, in percent */
#define STORM_KERNEL_SHARE	30
#define MOST			50

static double share_of_busy(const struct context *ctx, u64 ns)
{
	return min(100.0, percent(ns, ctx->accounts->total.busy_ns));
}

/* Whether @ns is enough of the busy time to be the cause of @symptoms. */
static void explain_by_share(const struct context *ctx, struct finding *finding, u64 ns,
			     unsigned int symptoms)
{
	if (share_of_busy(ctx, ns) >= MOST)
		finding->explains |= symptoms;
}

static bool is_stream(const struct context *ctx, u64 births)
{
	return births >= MIN_BIRTHS &&
	       (double)births * NSEC_PER_SEC / ctx->checkup->window_ns >= MIN_BIRTHS_PER_SECOND;
}

static u64 by_short_lives(const struct group *row, const void *data)
{
	return row_short_lived(row) ? or_zero(row->usage.cpu_ns) : 0;
}

/* With no exits, there are still the forks, CPU that nobody owns, and who reaped it. */
static bool infer_short_lived(const struct context *ctx, struct finding *finding)
{
	const struct accounts *accounts = ctx->accounts;
	const struct balance *balance = &accounts->balance;
	const struct range *normal = &ctx->vitals->ranges[METRIC_SHORT_LIVED_CPU];
	const struct vital *forks = worst(ctx, METRIC_FORKS);
	const struct process *parent = NULL;
	u64 unseen_ns = balance->residual_ns, most = 0;
	/* Some kernels keep these out of every thread's time, and /proc does not say which. */
	u64 unowned_ns = or_zero(accounts->total.irq_ns) + or_zero(accounts->total.softirq_ns) +
			 or_zero(accounts->total.steal_ns);

	unseen_ns -= min(unseen_ns, unowned_ns);
	if (!vital_measured(forks) || !is_stream(ctx, forks->amount) ||
	    !measured(balance->busy_ns) || !measured(balance->attributed_ns) ||
	    balance->residual_ns <= 0 || normal->kind == RANGE_NONE ||
	    !(percent(unseen_ns, accounts->total.online_ns) >= normal->limit))
		return false;
	for (size_t i = 0; i < accounts->machine.nr_processes; i++) {
		const struct process *process = accounts->machine.processes[i];

		if (or_zero(process->children_cpu_ns) > max(most, unseen_ns / 4)) {
			most = process->children_cpu_ns;
			parent = process;
		}
	}
	/* Threads that were lost, or read far from the window's edges, leave a residual too. */
	if (!parent && (accounts->incomplete || unseen_ns <= balance->tolerance_ns))
		return false;
	explain_by_share(ctx, finding, unseen_ns,
			 EXPLAINS(CPU_SATURATED) | EXPLAINS(KERNEL_TIME));
	add_evidence(finding, forks);
	add_evidence(finding, worst(ctx, METRIC_CPU_BUSY));
	blame_process(finding, parent, true);
	finding_printf(ctx, finding,
		       "%llu tasks were started, and %.0f%% of the busy time went to ones that were gone by the end.",
		       forks->amount, share_of_busy(ctx, unseen_ns));
	if (parent)
		finding_printf(ctx, finding, "Their parent is %s.", name_process(ctx, parent));
	finding->next = "a kernel with CONFIG_BLOODTEST can name them";
	return true;
}

bool find_short_lived(const struct context *ctx, struct finding *finding)
{
	const struct vital *used = worst(ctx, METRIC_SHORT_LIVED_CPU);
	const struct view *machine = &ctx->accounts->machine;
	const struct group *row;
	size_t count = 0;
	u64 forking_ns, dropped_ns = ctx->accounts->dropped_cpu_ns;

	if (!checkup_has(ctx->checkup, MEASURED_EXITS))
		return infer_short_lived(ctx, finding);
	if (!vital_measured(used) || used->normal.kind == RANGE_NONE ||
	    !or_zero(ctx->accounts->total.busy_ns))
		return false;
	/* Half a CPU is worth a note, however large the machine. */
	if (!vital_abnormal(used) && used->amount < ctx->checkup->window_ns / 2)
		return false;
	for (size_t i = 0; i < machine->nr_rows; i++)
		count += row_short_lived(&machine->rows[i]) ? machine->rows[i].count : 0;
	if (!is_stream(ctx, count))
		return false;

	row = blame_heaviest(ctx, finding, NULL, by_short_lives, NULL);
	/* The parent pays for the forks. */
	forking_ns = row && row->parent ? row->parent->usage.system_ns : 0;
	if (vital_abnormal(used))
		explain_by_share(ctx, finding,
				 add_measured(add_measured(used->amount, dropped_ns), forking_ns),
				 EXPLAINS(CPU_SATURATED) | EXPLAINS(KERNEL_TIME));
	else
		finding->severity = SEVERITY_NOTE;
	add_evidence(finding, used);
	add_evidence(finding, worst(ctx, METRIC_FORKS));
	finding_printf(ctx, finding,
		       "%s%zu short-lived processes used %s%.0f%% of the busy time%s%s.",
		       used->at_least ? "At least " : "", count, used->at_least ? "at least " : "",
		       share_of_busy(ctx, used->amount), row ? ": " : "",
		       row ? name_row(ctx, row) : "");
	if (dropped_ns)
		finding_printf(ctx, finding, "Another %.0f%% went to tasks that were dropped.",
			       share_of_busy(ctx, dropped_ns));
	finding->next = pid_command(ctx, row, "bloodtest --all lists them");
	return true;
}

static double value_or_zero(const struct vital *vital)
{
	return vital_measured(vital) ? vital->value : 0;
}

static const struct vital *busiest_link(const struct context *ctx)
{
	const struct vital *in = worst(ctx, METRIC_NET_PACKETS_IN);

	return at_least(in, MIN_INTERRUPT_RATE) ? in : NULL;
}

bool find_interrupt_load(const struct context *ctx, struct finding *finding)
{
	for_each_abnormal(time, ctx, METRIC_INTERRUPT_TIME) {
		const struct vital *hard = same_subject(ctx, time, METRIC_INTERRUPTS);
		const struct vital *soft = same_subject(ctx, time, METRIC_SOFTIRQS);
		const struct cpu *total = &ctx->accounts->total;
		bool is_soft = or_zero(total->softirq_ns) > or_zero(total->irq_ns);
		const struct vital *link = is_soft ? busiest_link(ctx) : NULL, *source;

		/* A flood of packets is polled for, in few and long softirqs. */
		if (value_or_zero(hard) + value_or_zero(soft) < MIN_INTERRUPT_RATE && !link)
			continue;
		source = vitals_find(ctx->vitals,
				     is_soft ? METRIC_SOFTIRQ_SOURCE : METRIC_INTERRUPT_SOURCE,
				     link ? "NET_RX" : NULL);
		if (!vital_measured(source))
			source = NULL;

		if (time->value >= CRITICAL_INTERRUPT_TIME)
			finding->severity = SEVERITY_CRITICAL;
		explain_by_share(ctx, finding, add_measured(total->irq_ns, total->softirq_ns),
				 EXPLAINS(CPU_SATURATED));
		add_evidence(finding, time);
		add_evidence(finding, source ?: hard);
		add_evidence(finding, link);
		finding_printf(ctx, finding, "CPU %s spent %.0f%% of its time in interrupts.",
			       time->subject, time->value);
		finding->next = "look the source up in /proc/interrupts and /proc/softirqs";
		if (source) {
			add_culprit(finding, (struct culprit){ .device = source->subject });
			finding_printf(ctx, finding, "The main source is %s.", source->subject);
		}
		if (link) {
			add_culprit(finding, (struct culprit){ .device = link->subject });
			finding_printf(ctx, finding, "The busiest link is %s.", link->subject);
			finding->next = "find the sender, or spread packets over CPUs (RSS, RPS)";
		}
		return true;
	}
	return false;
}

static u64 by_switches(const struct group *row, const void *data)
{
	return or_zero(row->usage.voluntary_switches) + or_zero(row->usage.involuntary_switches);
}

bool find_switch_storm(const struct context *ctx, struct finding *finding)
{
	const struct vital *switches = worst(ctx, METRIC_SWITCHES_PER_CPU);
	const struct vital *system = worst(ctx, METRIC_CPU_SYSTEM);
	const struct view *machine = &ctx->accounts->machine;
	const struct group *row;
	u64 switchers_ns = 0;

	if (!vital_abnormal(switches) || !vital_measured(system) ||
	    !(share_of_busy(ctx, system->amount) >= STORM_KERNEL_SHARE))
		return false;
	/* The CPU time of those that switch faster than is normal for a whole CPU */
	for (const struct group *at = machine->rows; at < machine->rows + machine->nr_rows; at++)
		if (by_switches(at, NULL) >=
		    switches->normal.limit * by_cpu(at, NULL) / NSEC_PER_SEC)
			switchers_ns += by_cpu(at, NULL);
	explain_by_share(ctx, finding, switchers_ns,
			 EXPLAINS(CPU_SATURATED) | EXPLAINS(KERNEL_TIME));
	add_evidence(finding, switches);
	add_evidence(finding, system);
	row = blame_heaviest(ctx, finding, NULL, by_switches, NULL);
	finding_printf(ctx, finding, "Each CPU switched tasks %.0f times a second.",
		       switches->value);
	finding_name_row(ctx, finding, "The most switches were by", row);
	finding->next = ctx_printf(ctx, "look for a contended lock or tiny messages: %s",
				   pid_command(ctx, row, "bloodtest --format folded"));
	return true;
}

static u64 by_system_time(const struct group *row, const void *data)
{
	return or_zero(row->usage.system_ns);
}

/* The hottest kernel function, and the share of all samples that the kernel has. */
static const struct hot_function *hottest_in_kernel(const struct context *ctx, double *share)
{
	const struct profile *profile = ctx->profile;
	const struct hot_function *hottest = NULL;
	u64 period = 0;

	/* A profile of another event says nothing here. */
	if (profile->missing || !profile->is_cpu_time || !profile->period)
		return NULL;
	for (size_t i = 0; i < profile->nr_functions; i++) {
		if (!profile->functions[i].frame->kernel)
			continue;
		period += profile->functions[i].period;
		hottest = hottest ?: &profile->functions[i];
	}
	*share = percent(period, profile->period);
	return hottest;
}

bool find_kernel_time(const struct context *ctx, struct finding *finding)
{
	const struct vital *system = worst(ctx, METRIC_CPU_SYSTEM);
	const struct usage *usage = &ctx->accounts->machine.usage;
	double share = percent(usage->system_ns, usage->cpu_ns);
	const struct hot_function *hottest;
	const struct group *row;

	if (!vital_abnormal(system))
		return false;
	hottest = hottest_in_kernel(ctx, &share);
	if (!(share >= MOST))
		return false;
	finding->explains = EXPLAINS(CPU_SATURATED);
	add_evidence(finding, system);
	add_evidence(finding, worst(ctx, METRIC_CPU_USER));
	row = blame_heaviest(ctx, finding, NULL, by_system_time, NULL);
	finding_printf(ctx, finding, "The kernel used %.0f%% of all CPU time%s%s.", system->value,
		       hottest ? ", the most in " : "", hottest ? hottest->frame->label : "");
	finding_name_row(ctx, finding, "It worked mainly for", row);
	finding->next = hottest ?
				ctx_printf(ctx, "for the calls that lead there, %s --format folded",
					   pid_command(ctx, row, "bloodtest")) :
				"a profile of the whole machine names the function";
	return true;
}
