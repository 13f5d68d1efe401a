// SPDX-License-Identifier: GPL-2.0
/*
 * What each CPU did in the window.
 *
 * User and system time are samples taken at the tick, and miss work that keeps
 * in step with it. Idle time is measured. So a CPU counts as busy for as long
 * as it was online and not idle.
 */
#include <kunit/visibility.h>
#include <linux/cpuhotplug.h>
#include <linux/interrupt.h>
#include <linux/sched/cputime.h>
#include <linux/sched/stat.h>
#include <linux/tick.h>

#include "checkup.h"
#include "cpu.h"

#define CPU_TIME(name, index) \
	BLOODTEST_FIELD_AS(struct bloodtest_cpu_record, u64, times[index], name, "ns")

static const struct bloodtest_field cpu_fields[] = {
	BLOODTEST_FIELD(struct bloodtest_cpu_record, u32, cpu),
	BLOODTEST_FIELD(struct bloodtest_cpu_record, u32, flags),
	BLOODTEST_FIELD_NS(struct bloodtest_cpu_record, online_ns),
	BLOODTEST_FIELD_NS(struct bloodtest_cpu_record, busy_ns),
	BLOODTEST_FIELD_NS(struct bloodtest_cpu_record, interrupt_ns),
	CPU_TIME("user_ns", CPUTIME_USER),
	CPU_TIME("nice_ns", CPUTIME_NICE),
	CPU_TIME("system_ns", CPUTIME_SYSTEM),
	CPU_TIME("softirq_ns", CPUTIME_SOFTIRQ),
	CPU_TIME("irq_ns", CPUTIME_IRQ),
	CPU_TIME("idle_ns", CPUTIME_IDLE),
	CPU_TIME("iowait_ns", CPUTIME_IOWAIT),
	CPU_TIME("steal_ns", CPUTIME_STEAL),
	CPU_TIME("guest_ns", CPUTIME_GUEST),
	CPU_TIME("guest_nice_ns", CPUTIME_GUEST_NICE),
};

const struct bloodtest_layout bloodtest_cpu_layout =
	BLOODTEST_LAYOUT("cpus", struct bloodtest_cpu_record, cpu_fields);

struct cpu_state {
	struct bloodtest_pages *records;
	struct bloodtest_cpu_reading *start;	/* by CPU */
};

/*
 * An offline CPU gathers no idle time and would look busy, and it can go and
 * come back between two readings. So keep a clock of the time spent online.
 */
struct online_clock {
	bool online;
	unsigned int changes;
	u64 online_ns;		/* up to changed_ns */
	u64 changed_ns;
};

static DEFINE_PER_CPU(struct online_clock, online_clock);
static DEFINE_SPINLOCK(online_lock);	/* guards every CPU's online_clock */

static u64 online_time(const struct online_clock *p, u64 now)
{
	return p->online_ns + (p->online ? now - p->changed_ns : 0);
}

static int set_online(unsigned int cpu, bool online)
{
	struct online_clock *p = per_cpu_ptr(&online_clock, cpu);
	u64 now;

	spin_lock(&online_lock);
	now = ktime_get_ns();
	p->online_ns = online_time(p, now);
	p->changed_ns = now;
	p->online = online;
	p->changes++;
	spin_unlock(&online_lock);
	return 0;
}

static int cpu_up_callback(unsigned int cpu)
{
	return set_online(cpu, true);
}

static int cpu_down_callback(unsigned int cpu)
{
	return set_online(cpu, false);
}

static int __init watch_hotplug(void)
{
	return min(cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "bloodtest:online",
				     cpu_up_callback, cpu_down_callback), 0);
}
subsys_initcall(watch_hotplug);

static void read_cpu(struct bloodtest_cpu_reading *reading, int cpu)
{
	struct task_struct *softirqd = per_cpu(ksoftirqd, cpu);
	struct online_clock *p = per_cpu_ptr(&online_clock, cpu);
	u64 idle, iowait, unused;
	int tries = 3;
	bool waiting;

	/* It also holds off hotplug, which changes where idle time is read from. */
	spin_lock(&online_lock);

	kcpustat_cpu_fetch(&reading->stat, cpu);
	reading->ksoftirqd_ns = 0;
	if (softirqd)
		task_cputime(softirqd, &unused, &reading->ksoftirqd_ns);

	/* The idle period now open counts as one or the other, and that can flip. */
	do {
		waiting = nr_iowait_cpu(cpu);
		idle = get_idle_time(&reading->stat, cpu);
		iowait = get_iowait_time(&reading->stat, cpu);
	} while (waiting != !!nr_iowait_cpu(cpu) && --tries);
	reading->stat.cpustat[CPUTIME_IDLE] = idle;
	reading->stat.cpustat[CPUTIME_IOWAIT] = iowait;

	reading->online = p->online;
	reading->changes = p->changes;
	reading->online_ns = online_time(p, ktime_get_ns());
	spin_unlock(&online_lock);
}

static u64 advance(u64 from, u64 to)
{
	return to > from ? to - from : 0;
}

VISIBLE_IF_KUNIT void bloodtest_cpu_subtract(struct bloodtest_cpu_record *record,
					     const struct bloodtest_cpu_reading *start,
					     const struct bloodtest_cpu_reading *end, bool irq_time)
{
	const u64 *from = start->stat.cpustat, *to = end->stat.cpustat;
	u64 *times = record->times;
	u64 rest;

	if (end->online)
		record->flags |= BLOODTEST_CPU_ONLINE;
	if (end->changes != start->changes)
		record->flags |= BLOODTEST_CPU_PARTIAL;

	record->online_ns = end->online_ns - start->online_ns;
	if (!record->online_ns)
		return;

	for (int i = 0; i < NR_STATS; i++)
		times[i] = advance(from[i], to[i]);

	if (record->flags & BLOODTEST_CPU_PARTIAL) {
		/* The two idle readings may come from different counters. */
		rest = advance(times[CPUTIME_USER] + times[CPUTIME_NICE] + times[CPUTIME_SYSTEM] +
			       times[CPUTIME_IRQ] + times[CPUTIME_SOFTIRQ] + times[CPUTIME_STEAL],
			       record->online_ns);
		times[CPUTIME_IOWAIT] = 0;
	} else {
		/* Either can step backwards, in favour of the other. */
		rest = min(advance(from[CPUTIME_IDLE] + from[CPUTIME_IOWAIT],
				   to[CPUTIME_IDLE] + to[CPUTIME_IOWAIT]), record->online_ns);
		times[CPUTIME_IOWAIT] = min(times[CPUTIME_IOWAIT], rest);
	}
	times[CPUTIME_IDLE] = rest - times[CPUTIME_IOWAIT];
	record->busy_ns = record->online_ns - rest;

	/* ksoftirqd's ticks count as softirq time, yet it is a thread like any other. */
	if (irq_time)
		record->interrupt_ns = times[CPUTIME_IRQ] +
				       advance(end->ksoftirqd_ns - start->ksoftirqd_ns,
					       times[CPUTIME_SOFTIRQ]);
}

static int cpu_prepare(struct bloodtest_checkup *checkup, void *data,
		       const struct bloodtest_config *config)
{
	struct cpu_state *state = data;

	if (get_cpu_idle_time_us(raw_smp_processor_id(), NULL) != -1ULL)
		checkup->flags |= BLOODTEST_HAS_TIMED_IDLE;
	if (task_runtime_excludes_irq())
		checkup->flags |= BLOODTEST_HAS_IRQ_TIME;
	if (task_runtime_excludes_steal())
		checkup->flags |= BLOODTEST_HAS_STEAL_TIME;

	state->start = kvmalloc_array(nr_cpu_ids, sizeof(*state->start), BLOODTEST_GFP);
	if (!state->start)
		return -ENOMEM;

	state->records = bloodtest_add_table(checkup, &bloodtest_cpu_layout, num_possible_cpus());
	return PTR_ERR_OR_ZERO(state->records);
}

static int cpu_start(struct bloodtest_checkup *checkup, void *data)
{
	struct cpu_state *state = data;
	int cpu;

	for_each_possible_cpu(cpu)
		read_cpu(&state->start[cpu], cpu);
	return 0;
}

static int cpu_stop(struct bloodtest_checkup *checkup, void *data)
{
	struct cpu_state *state = data;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct bloodtest_cpu_record *record = bloodtest_pages_append(state->records);
		struct bloodtest_cpu_reading end;

		read_cpu(&end, cpu);
		record->cpu = cpu;
		if (tick_nohz_full_cpu(cpu))
			record->flags = BLOODTEST_CPU_NOHZ_FULL;
		bloodtest_cpu_subtract(record, &state->start[cpu], &end,
				       checkup->flags & BLOODTEST_HAS_IRQ_TIME);
	}
	return 0;
}

/* For time that a thread was charged for, but that the CPU counted as idle. */
void bloodtest_cpu_count_as_busy(struct bloodtest_checkup *checkup, u32 cpu, u64 ns)
{
	struct cpu_state *state = bloodtest_state(checkup, cpu);
	struct bloodtest_cpu_record *record;

	record = bloodtest_pages_search(state->records, state->records->count,
					offsetof(typeof(*record), cpu), cpu);
	ns = min(ns, record->times[CPUTIME_IDLE]);
	record->times[CPUTIME_IDLE] -= ns;
	record->busy_ns += ns;
}

static void cpu_release(void *data)
{
	struct cpu_state *state = data;

	kvfree(state->start);
}

const struct bloodtest_collector bloodtest_cpu_collector = {
	.size		= sizeof(struct cpu_state),
	.prepare	= cpu_prepare,
	.start		= cpu_start,
	.stop		= cpu_stop,
	.release	= cpu_release,
};
