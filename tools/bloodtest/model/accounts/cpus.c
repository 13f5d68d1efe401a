// SPDX-License-Identifier: GPL-2.0
/* The CPUs' times, and the balance between them and the threads'. */
#include "model/accounts/internal.h"

static u64 *time_of(struct cpu *cpu, size_t member)
{
	return (u64 *)((char *)cpu + cpu_layout.members[member].offset);
}

/* A counter that stepped backwards has wrapped, and so is far too large as well. */
static void make_sensible(const struct checkup *checkup, struct cpu *cpu)
{
	u64 grain = 2ULL * checkup->container->header.tick_ns;
	u64 most;

	if (!measured(cpu->online_ns))
		cpu->online_ns = cpu->flags == BLOODTEST_CPU_ONLINE ? checkup->window_ns : 0;
	cpu->online_ns = min(cpu->online_ns, checkup->window_ns);
	most = add_measured(cpu->online_ns, max(cpu->online_ns / 10, grain));

	/* Time can pass between idle and iowait; busy is wrong only if their sum is. */
	if (measured(cpu->idle_ns) && measured(cpu->iowait_ns) &&
	    cpu->idle_ns + cpu->iowait_ns > most) {
		cpu->busy_ns = NOT_MEASURED;
		cpu->senseless = cpu->online_ns;
	}
	for (size_t i = CPU_FIRST_TIME; i < cpu_layout.nr_members; i++) {
		u64 *time = time_of(cpu, i);

		if (!cpu->online_ns || !measured(*time)) {
			*time = NOT_MEASURED;
		} else if (*time > most) {
			*time = NOT_MEASURED;
			cpu->senseless = true;
		} else {
			*time = min(*time, cpu->online_ns);
		}
	}
}

static u64 add_strictly(u64 a, u64 b)
{
	return measured(a) && measured(b) ? add_measured(a, b) : NOT_MEASURED;
}

static int by_number(const void *a, const void *b)
{
	return compare_u64(((const struct cpu *)a)->cpu, ((const struct cpu *)b)->cpu);
}

void load_cpus(const struct checkup *checkup, struct accounts *accounts)
{
	struct cpu *total = &accounts->total;

	accounts->cpus = container_load_sized(checkup->container, &cpu_layout, sizeof(struct cpu),
					      &accounts->nr_cpus);
	sort(accounts->cpus, accounts->nr_cpus, sizeof(*accounts->cpus), by_number);
	for (size_t n = 0; n < accounts->nr_cpus; n++) {
		struct cpu *cpu = &accounts->cpus[n];

		make_sensible(checkup, cpu);
		total->flags |= cpu->flags;
		if (!cpu->online_ns)
			continue;
		accounts->nr_online++;
		total->senseless |= cpu->senseless;
		total->online_ns = add_measured(total->online_ns, cpu->online_ns);
		for (size_t i = CPU_FIRST_TIME; i < cpu_layout.nr_members; i++)
			*time_of(total, i) = add_strictly(*time_of(total, i), *time_of(cpu, i));
	}
	for (size_t i = CPU_FIRST_TIME; !accounts->nr_online && i < cpu_layout.nr_members; i++)
		*time_of(total, i) = NOT_MEASURED;
}

/*
 * Steal from an idle CPU is in its idle time, and so no part of busy. How much
 * fell where is not known, so steal explains at most what is still open.
 */
static u64 steal_while_busy(const struct accounts *accounts, u64 explained)
{
	u64 busy = accounts->total.busy_ns, steal = 0;

	if (!measured(busy) || !measured(explained) || !measured(accounts->total.steal_ns))
		return NOT_MEASURED;
	for (size_t n = 0; n < accounts->nr_cpus; n++) {
		const struct cpu *cpu = &accounts->cpus[n];

		if (cpu->online_ns)
			steal = add_measured(steal, min(cpu->steal_ns, cpu->busy_ns));
	}
	return min(steal, busy - min(busy, explained));
}

void load_balance(const struct checkup *checkup, struct accounts *accounts)
{
	const struct bloodtest_header *header = &checkup->container->header;
	struct balance *balance = &accounts->balance;
	const struct walks *walks;
	size_t count;
	u64 skew = 0;

	balance->busy_ns = accounts->total.busy_ns;
	balance->threads_ns = accounts->machine.usage.cpu_ns;
	balance->interrupt_ns = NOT_MEASURED;
	balance->steal_ns = NOT_MEASURED;
	balance->attributed_ns = balance->threads_ns;
	if (header->flags & BLOODTEST_HAS_IRQ_TIME)
		balance->interrupt_ns = accounts->total.interrupt_ns;
	balance->attributed_ns = add_strictly(balance->attributed_ns,
					      or_zero(balance->interrupt_ns));
	if (header->flags & BLOODTEST_HAS_STEAL_TIME)
		balance->steal_ns = steal_while_busy(accounts, balance->attributed_ns);
	balance->attributed_ns = add_strictly(balance->attributed_ns, or_zero(balance->steal_ns));
	balance->residual_ns = balance->busy_ns - balance->attributed_ns;

	walks = container_load(checkup->container, &walks_layout, &count);
	accounts->total_threads = count ? walks->nr_threads : NOT_MEASURED;
	accounts->dropped_cpu_ns = count ? or_zero(walks->dropped_cpu_ns) : 0;
	if (count)
		skew = max(or_zero(walks->start_walk_ns), or_zero(walks->end_walk_ns));
	if (!(header->flags & BLOODTEST_HAS_TIMED_IDLE))
		skew = add_measured(skew, 2ULL * header->tick_ns);
	balance->tolerance_ns = min(skew, checkup->window_ns) * accounts->nr_online;
}
