// SPDX-License-Identifier: GPL-2.0
/* Findings of CPU time that goes on overhead: forks, interrupts, switches and the kernel. */
#include "findings/rules.h"
#include "profile/profile.h"
#include "vitals/derive.h"

/* One or two long commands are no stream. */
#define MIN_BIRTHS_PER_SECOND	10
#define MIN_BIRTHS		5
/* Without a flood, high interrupt time is more likely a host that paused us in one. */
#define MIN_INTERRUPT_RATE	2000
#define CRITICAL_INTERRUPT_TIME	80
/* Of the busy time, in percent */
#define STORM_KERNEL_SHARE	30
#define MOST			50

static double share_of_busy(const struct patient *patient, u64 ns)
{
	return min(100.0, percent(ns, patient->accounts->total.busy_ns));
}

/* Whether @ns is enough of the busy time to be the cause of @symptoms. */
static void explain_by_share(const struct patient *patient, struct finding *finding, u64 ns,
			     unsigned int symptoms)
{
	if (share_of_busy(patient, ns) >= MOST)
		finding->explains |= symptoms;
}

static bool is_stream(const struct patient *patient, u64 births)
{
	return births >= MIN_BIRTHS &&
	       (double)births * NSEC_PER_SEC / patient->checkup->window_ns >= MIN_BIRTHS_PER_SECOND;
}

static u64 by_short_lives(const struct group *row, const void *context)
{
	return row_short_lived(row) ? or_zero(row->usage.cpu_ns) : 0;
}

/* /proc shows no exits, but it does show forks, CPU that nobody owns, and who reaped it. */
static bool infer_short_lived(const struct patient *patient, struct finding *finding)
{
	const struct accounts *accounts = patient->accounts;
	const struct balance *balance = &accounts->balance;
	const struct range *normal = &patient->vitals->ranges[TEST_SHORT_LIVED_CPU];
	const struct vital *forks = worst(patient, TEST_FORKS);
	const struct process *parent = NULL;
	u64 unseen_ns = balance->residual_ns, most = 0;

	if (!vital_measured(forks) || !is_stream(patient, forks->amount) ||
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
	explain_by_share(patient, finding, unseen_ns,
			 EXPLAINS(CPU_SATURATED) | EXPLAINS(KERNEL_TIME));
	cite(finding, forks);
	cite(finding, worst(patient, TEST_CPU_BUSY));
	blame_process(finding, parent, true);
	tell(patient, finding,
	     "%llu tasks were started, and %.0f%% of the busy time went to ones that were gone by the end.",
	     forks->amount, share_of_busy(patient, unseen_ns));
	if (parent)
		tell(patient, finding, "Their parent is %s.", name_process(patient, parent));
	finding->next = "a kernel with CONFIG_BLOODTEST can name them";
	return true;
}

bool find_short_lived(const struct patient *patient, struct finding *finding)
{
	const struct vital *used = worst(patient, TEST_SHORT_LIVED_CPU);
	const struct view *machine = &patient->accounts->machine;
	const struct group *row;
	size_t count = 0;
	u64 forking_ns;

	if (patient->checkup->from_proc)
		return infer_short_lived(patient, finding);
	if (!vital_measured(used) || used->normal.kind == RANGE_NONE ||
	    !or_zero(patient->accounts->total.busy_ns))
		return false;
	/* Half a CPU is worth a note, however large the machine. */
	if (!vital_abnormal(used) && used->amount < patient->checkup->window_ns / 2)
		return false;
	for (size_t i = 0; i < machine->nr_rows; i++)
		count += row_short_lived(&machine->rows[i]) ? machine->rows[i].count : 0;
	if (!is_stream(patient, count))
		return false;

	row = blame_heaviest(patient, finding, NULL, by_short_lives, NULL);
	/* The parent pays for the forks. */
	forking_ns = row && row->parent ? row->parent->usage.system_ns : 0;
	if (vital_abnormal(used))
		explain_by_share(patient, finding, add_measured(used->amount, forking_ns),
				 EXPLAINS(CPU_SATURATED) | EXPLAINS(KERNEL_TIME));
	else
		finding->severity = SEVERITY_NOTE;
	cite(finding, used);
	cite(finding, worst(patient, TEST_FORKS));
	tell(patient, finding, "%zu short-lived processes used %.0f%% of the busy time%s%s.", count,
	     share_of_busy(patient, used->amount), row ? ": " : "",
	     row ? name_row(patient, row) : "");
	finding->next = closer_look(patient, row, "bloodtest --all lists them");
	return true;
}

static double value_or_zero(const struct vital *vital)
{
	return vital_measured(vital) ? vital->value : 0;
}

static const struct vital *busiest_link(const struct patient *patient)
{
	const struct vital *in = worst(patient, TEST_NET_PACKETS_IN);

	return at_least(in, MIN_INTERRUPT_RATE) ? in : NULL;
}

bool find_interrupt_load(const struct patient *patient, struct finding *finding)
{
	for_each_abnormal(time, patient, TEST_INTERRUPT_TIME) {
		const struct vital *hard = beside(patient, time, TEST_INTERRUPTS);
		const struct vital *soft = beside(patient, time, TEST_SOFTIRQS);
		const struct cpu *total = &patient->accounts->total;
		bool is_soft = or_zero(total->softirq_ns) > or_zero(total->irq_ns);
		const struct vital *link = is_soft ? busiest_link(patient) : NULL, *source;

		/* A flood of packets is polled for, in few and long softirqs. */
		if (value_or_zero(hard) + value_or_zero(soft) < MIN_INTERRUPT_RATE && !link)
			continue;
		source = vitals_find(patient->vitals,
				     is_soft ? TEST_SOFTIRQ_SOURCE : TEST_INTERRUPT_SOURCE,
				     link ? "NET_RX" : NULL);
		if (!vital_measured(source))
			source = NULL;

		if (time->value >= CRITICAL_INTERRUPT_TIME)
			finding->severity = SEVERITY_CRITICAL;
		explain_by_share(patient, finding, add_measured(total->irq_ns, total->softirq_ns),
				 EXPLAINS(CPU_SATURATED));
		cite(finding, time);
		cite(finding, source ?: hard);
		cite(finding, link);
		tell(patient, finding, "CPU %s spent %.0f%% of its time in interrupts.",
		     time->subject, time->value);
		finding->next = "look the source up in /proc/interrupts and /proc/softirqs";
		if (source) {
			blame(finding, (struct culprit){ .device = source->subject });
			tell(patient, finding, "The main source is %s.", source->subject);
		}
		if (link) {
			blame(finding, (struct culprit){ .device = link->subject });
			tell(patient, finding, "The busiest link is %s.", link->subject);
			finding->next = "find the sender, or spread packets over CPUs (RSS, RPS)";
		}
		return true;
	}
	return false;
}

static u64 by_switches(const struct group *row, const void *context)
{
	return or_zero(row->usage.voluntary_switches) + or_zero(row->usage.involuntary_switches);
}

bool find_switch_storm(const struct patient *patient, struct finding *finding)
{
	const struct vital *switches = worst(patient, TEST_SWITCHES_PER_CPU);
	const struct vital *system = worst(patient, TEST_CPU_SYSTEM);
	const struct view *machine = &patient->accounts->machine;
	const struct group *row;
	u64 switchers_ns = 0;

	if (!vital_abnormal(switches) || !vital_measured(system) ||
	    !(share_of_busy(patient, system->amount) >= STORM_KERNEL_SHARE))
		return false;
	/* The CPU time of those that switch faster than is normal for a whole CPU */
	for (const struct group *at = machine->rows; at < machine->rows + machine->nr_rows; at++)
		if (by_switches(at, NULL) >=
		    switches->normal.limit * by_cpu(at, NULL) / NSEC_PER_SEC)
			switchers_ns += by_cpu(at, NULL);
	explain_by_share(patient, finding, switchers_ns,
			 EXPLAINS(CPU_SATURATED) | EXPLAINS(KERNEL_TIME));
	cite(finding, switches);
	cite(finding, system);
	row = blame_heaviest(patient, finding, NULL, by_switches, NULL);
	tell(patient, finding, "Each CPU switched tasks %.0f times a second.", switches->value);
	mention(patient, finding, "The most switches were by", row);
	finding->next = say(patient, "look for a contended lock or tiny messages: %s",
			    closer_look(patient, row, "bloodtest --format folded"));
	return true;
}

static u64 by_system_time(const struct group *row, const void *context)
{
	return or_zero(row->usage.system_ns);
}

/* The hottest kernel function, and the share of all samples that the kernel has. */
static const struct hot_function *hottest_in_kernel(const struct patient *patient, double *share)
{
	const struct profile *profile = profile_of(patient->checkup);
	const struct hot_function *hottest = NULL;
	u64 period = 0;

	/* A profile of part of the machine, or of another event, says nothing here. */
	if (profile->missing || !profile->is_cpu_time || !profile->period ||
	    patient->accounts->scoped)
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

bool find_kernel_time(const struct patient *patient, struct finding *finding)
{
	const struct vital *system = worst(patient, TEST_CPU_SYSTEM);
	const struct usage *usage = &patient->accounts->machine.usage;
	double share = percent(usage->system_ns, usage->cpu_ns);
	const struct hot_function *hottest;
	const struct group *row;

	if (!vital_abnormal(system))
		return false;
	hottest = hottest_in_kernel(patient, &share);
	if (!(share >= MOST))
		return false;
	finding->explains = EXPLAINS(CPU_SATURATED);
	cite(finding, system);
	cite(finding, worst(patient, TEST_CPU_USER));
	row = blame_heaviest(patient, finding, NULL, by_system_time, NULL);
	tell(patient, finding, "The kernel used %.0f%% of all CPU time%s%s.", system->value,
	     hottest ? ", the most in " : "", hottest ? hottest->frame->label : "");
	mention(patient, finding, "It worked mainly for", row);
	finding->next = hottest ? say(patient, "for the calls that lead there, %s --format folded",
				      closer_look(patient, row, "bloodtest")) :
				  "a profile of the whole machine names the function";
	return true;
}
