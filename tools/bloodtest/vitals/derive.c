// SPDX-License-Identifier: GPL-2.0
/* Vitals that follow from the accounts. */
#include "vitals/derive.h"

/* An ordinary disk request can outlast a shorter window. */
#define MIN_BLOCKED_NS	(400 * NSEC_PER_MSEC)

#define NOT_RECORDED	"not recorded"

bool thread_blocked(const struct thread *thread)
{
	return thread->state == 'D' && !thread->usage.cpu_ns &&
	       !(thread->flags & (BLOODTEST_TASK_BORN | BLOODTEST_TASK_NO_BASELINE));
}

const struct thread *hottest_thread(const struct checkup *checkup)
{
	const struct accounts *accounts = checkup->accounts;
	const struct thread *hottest = NULL;

	for (size_t i = 0; i < accounts->nr_threads; i++) {
		const struct thread *thread = &accounts->threads[i];

		if (thread->pid != checkup->about.tool_pid &&
		    or_zero(thread->usage.cpu_ns) > (hottest ? hottest->usage.cpu_ns : 0))
			hottest = thread;
	}
	return hottest;
}

/* The share of a CPU's time, or of all CPUs', that @first and @second make together. */
static void add_share(struct sheet *sheet, enum test_id id, const char *subject,
		      const struct cpu *cpu, u64 first, u64 second)
{
	if (cpu->online_ns && measured(first) && measured(second))
		sheet_add(sheet, id, subject, min(add_measured(first, second), cpu->online_ns),
			  cpu->online_ns);
	else
		sheet_add_missing(sheet, id, subject,
				  cpu->senseless ? "the kernel's figure is senseless" :
						   NOT_RECORDED);
}

static void derive_cpus(const struct accounts *accounts, struct sheet *sheet)
{
	struct cpu all = accounts->total;

	for (const struct cpu *cpu = accounts->cpus; cpu < accounts->cpus + accounts->nr_cpus;
	     cpu++) {
		all.senseless |= cpu->senseless;
		if (cpu->online_ns)
			add_share(sheet, TEST_INTERRUPT_TIME,
				  arena_printf(sheet->arena, "%u", cpu->cpu), cpu, cpu->irq_ns,
				  cpu->softirq_ns);
	}
	add_share(sheet, TEST_CPU_BUSY, NULL, &all, all.busy_ns, 0);
	add_share(sheet, TEST_CPU_USER, NULL, &all, all.user_ns, all.nice_ns);
	add_share(sheet, TEST_CPU_SYSTEM, NULL, &all, all.system_ns, 0);
	add_share(sheet, TEST_CPU_IOWAIT, NULL, &all, all.iowait_ns, 0);
	add_share(sheet, TEST_CPU_STEAL, NULL, &all, all.steal_ns, 0);

	if (all.online_ns && measured(accounts->machine.usage.wait_ns))
		sheet_add(sheet, TEST_CPU_WAIT, NULL, accounts->machine.usage.wait_ns,
			  all.online_ns);
	else
		sheet_add_missing(sheet, TEST_CPU_WAIT, NULL, "needs CONFIG_SCHED_INFO");
}

static void add_per_cpu(struct sheet *sheet, enum test_id id, enum test_id whole, size_t nr_cpus)
{
	const struct vital *vital = sheet_find(sheet, whole);

	if (vital && nr_cpus)
		sheet_add(sheet, id, NULL, vital->amount, vital->base * nr_cpus);
	else
		sheet_add_missing(sheet, id, NULL, NOT_RECORDED);
}

static void derive_tasks(const struct checkup *checkup, struct sheet *sheet)
{
	const struct accounts *accounts = checkup->accounts;
	const struct thread *hottest = hottest_thread(checkup);
	u64 short_lived_ns = 0, blocked = 0;

	for (size_t i = 0; i < accounts->nr_threads; i++)
		blocked += thread_blocked(&accounts->threads[i]);
	for (size_t i = 0; i < accounts->machine.nr_rows; i++) {
		const struct group *row = &accounts->machine.rows[i];

		if (row_short_lived(row))
			short_lived_ns = add_measured(short_lived_ns, row->usage.cpu_ns);
	}
	/* Each thread is read at its own instant, so it can seem to outrun the window. */
	sheet_add(sheet, TEST_HOTTEST_THREAD, NULL,
		  hottest ? min(hottest->usage.cpu_ns, checkup->window_ns) : 0, checkup->window_ns);
	sheet_add(sheet, TEST_ZOMBIES, NULL, accounts->nr_zombies, 1);

	if (checkup->from_proc)
		sheet_add_missing(sheet, TEST_SHORT_LIVED_CPU, NULL, "needs /dev/bloodtest");
	else
		add_share(sheet, TEST_SHORT_LIVED_CPU, NULL, &accounts->total, short_lived_ns, 0);
	if (checkup->window_ns < MIN_BLOCKED_NS)
		sheet_add_missing(sheet, TEST_BLOCKED_THREADS, NULL, "needs a window of 400 ms");
	else
		sheet_add(sheet, TEST_BLOCKED_THREADS, NULL, blocked, 1);
}

void derive_vitals(const struct checkup *checkup, struct sheet *sheet)
{
	size_t nr_cpus = checkup->accounts->nr_online;

	add_per_cpu(sheet, TEST_LOAD_PER_CPU, TEST_LOAD_1, nr_cpus);
	add_per_cpu(sheet, TEST_SWITCHES_PER_CPU, TEST_CONTEXT_SWITCHES, nr_cpus);
	derive_cpus(checkup->accounts, sheet);
	derive_tasks(checkup, sheet);
}
