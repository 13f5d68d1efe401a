// SPDX-License-Identifier: GPL-2.0
/* Adds the time asleep to the usage of threads, processes and cgroups. */
#include <stdlib.h>

#include "model/accounts/internal.h"
#include "model/waits/waits.h"

/* Entries in the filter that keeps most sleepers from a lookup */
#define FILTER_SIZE	16384

void usage_add_sleep(struct usage *usage, u8 kind, u64 ns)
{
	usage->sleep_ns[kind] = add_measured(usage->sleep_ns[kind], ns);
	if (BIT(kind) & BLOCKED_KINDS)
		usage->blocked_ns = add_measured(usage->blocked_ns, ns);
}

void clear_sleep(const struct checkup *checkup, struct usage *usage)
{
	usage->blocked_ns = checkup->waits->untimed ? NOT_MEASURED : 0;
	for (int kind = 0; kind < NR_WAIT_KINDS; kind++)
		usage->sleep_ns[kind] = usage->blocked_ns;
}

void load_thread_sleep(const struct checkup *checkup, struct thread *thread)
{
	const struct waits *waits = checkup->waits;
	const struct sleep_record *sleeps;
	struct usage *usage = &thread->usage;
	struct wait wait;
	size_t count;

	clear_sleep(checkup, usage);
	if (waits->untimed)
		return;
	sleeps = sleeps_of_thread(waits, thread->tid, thread->start_ns, &count);
	for (size_t i = 0; i < count; i++)
		usage_add_sleep(usage, sleeps[i].kind, sleeps[i].sleep_ns);
	if (thread->state != 'X' && !(thread->flags & BLOODTEST_TASK_EXITED) &&
	    wait_of_thread(waits, thread->tid, &wait))
		usage_add_sleep(usage, wait.kind, min(wait.age_ns, checkup->window_ns));
}

static int by_tid(const void *a, const void *b)
{
	return compare_u64(*(const u32 *)a, *(const u32 *)b);
}

/* Those that have a record, and so have their sleep already. */
static u32 *live_tids(const struct accounts *accounts, size_t *count)
{
	u32 *tids = xcalloc(accounts->nr_threads, sizeof(*tids));

	*count = 0;
	for (size_t i = 0; i < accounts->nr_threads; i++)
		if (accounts->threads[i].state != 'X')
			tids[(*count)++] = accounts->threads[i].tid;
	sort(tids, *count, sizeof(*tids), by_tid);
	return tids;
}

/* To find the cgroup of each idle sleeper would cost more than all the rest of a report. */
static void add_sleeper(const struct checkup *checkup, const struct accounts *accounts,
			struct process *process, size_t index)
{
	const struct waits *waits = checkup->waits;
	u64 age_ns = or_zero(field_u64(&waits->age, stream_record(waits->asleep, index)));
	u64 ns = min(age_ns, checkup->window_ns);
	u8 kind = wait_kind_at(waits, index);

	usage_add_sleep(&process->usage, kind, ns);
	if (!(BIT(kind) & BLOCKED_KINDS) || !process->cgroup)
		return;
	if (!measured(process->cgroup->own.cpu_ns))
		process->cgroup->own = accounts->idle;
	usage_add_sleep(&process->cgroup->own, kind, ns);
	process->cgroup->active = true;
}

/* From @index to the end of its block, how many are of processes that are not known. */
static size_t count_unknown(const struct waits *waits, size_t index, const bool *filter)
{
	const size_t most = stream_run(waits->asleep, index), step = waits->asleep->record_size;
	const u8 *at = stream_record(waits->asleep, index);
	size_t count = 0;
	u32 pid;

	if (!field_is_plain(&waits->pid, sizeof(pid)))
		return 0;
	for (at += waits->pid.offset; count < most; count++, at += step) {
		memcpy(&pid, at, sizeof(pid));
		if (filter[pid % FILTER_SIZE])
			break;
	}
	return count;
}

void load_sleepers(const struct checkup *checkup, struct accounts *accounts)
{
	const struct waits *waits = checkup->waits;
	bool filter[FILTER_SIZE] = {};
	struct process *process = NULL;
	size_t nr_tids, next = 0;
	u32 *tids;

	if (waits->untimed)
		return;
	for (size_t i = 0; i < accounts->nr_known; i++)
		filter[accounts->known[i]->pid % FILTER_SIZE] = true;
	tids = live_tids(accounts, &nr_tids);
	for_each_record(record, index, waits->asleep) {
		u32 pid = field_u64(&waits->pid, record), tid = field_u64(&waits->tid, record);
		size_t unknown = count_unknown(waits, index, filter);

		if (unknown) {
			index += unknown - 1;
			continue;
		}
		while (next < nr_tids && tids[next] < tid)
			next++;
		if (next < nr_tids && tids[next] == tid)
			continue;
		if (!process || process->pid != pid)
			process = find_live_process(accounts, pid);
		if (process)
			add_sleeper(checkup, accounts, process, index);
	}
	free(tids);
}

void load_time_balance(const struct checkup *checkup, struct accounts *accounts)
{
	accounts->alive_ns = NOT_MEASURED;
	accounts->timed_ns = NOT_MEASURED;
	for (size_t i = 0; !checkup->waits->untimed && i < accounts->nr_threads; i++) {
		const struct thread *thread = &accounts->threads[i];

		if (!measured(thread->alive_ns) || !measured(thread->usage.cpu_ns))
			continue;
		accounts->alive_ns = add_measured(accounts->alive_ns, thread->alive_ns);
		accounts->timed_ns = add_measured(accounts->timed_ns, thread->usage.cpu_ns);
		accounts->timed_ns = add_measured(accounts->timed_ns, thread->usage.wait_ns);
		accounts->timed_ns = add_measured(accounts->timed_ns,
						  usage_sleep_ns(&thread->usage));
	}
}
