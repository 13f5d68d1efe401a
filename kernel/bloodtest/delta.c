// SPDX-License-Identifier: GPL-2.0
/*
 * Per-thread deltas over the window, computed from snapshots of the counters.
 *
 * The walks and the hooks only take snapshots. Every race between them is
 * resolved here, afterwards, without touching a task or taking a lock:
 *
 * - A thread that was forked in the window starts from zero.
 *
 * - An older one starts from its baseline. It has none if it exited ahead of the
 *   first walk, or if memory ran out. Its deltas are then zero, and it is
 *   counted: to charge it for its whole life would be the worst possible error.
 *
 * - A thread that both a hook and the last walk saw gets one record.
 *
 * - A thread is identified by its tid, start time and task_struct address.
 *   de_thread() gives a thread its leader's tid and start time, so its record
 *   ends at the exec, and that snapshot is the baseline of its next record.
 *   A task_struct can be reused, but only by a thread that began later.
 */
#include <linux/math64.h>

#include "delta.h"

#define LOG_RESERVE	32

#define COUNTER(name, index, unit) \
	BLOODTEST_FIELD_AS(struct bloodtest_thread_record, u64, counters[index], name, unit)

static const struct bloodtest_field thread_fields[] = {
	BLOODTEST_FIELD(struct bloodtest_thread_record, u32, tid),
	BLOODTEST_FIELD(struct bloodtest_thread_record, u32, pid),
	BLOODTEST_FIELD(struct bloodtest_thread_record, u32, flags),
	BLOODTEST_FIELD(struct bloodtest_thread_record, s32, exit_code),
	BLOODTEST_FIELD(struct bloodtest_thread_record, u32, cpu),
	BLOODTEST_FIELD_TEXT(struct bloodtest_thread_record, name),
	BLOODTEST_FIELD(struct bloodtest_thread_record, u8, state),
	BLOODTEST_FIELD_NS(struct bloodtest_thread_record, start_ns),
	BLOODTEST_FIELD_NS(struct bloodtest_thread_record, process_start_ns),
	BLOODTEST_FIELD(struct bloodtest_thread_record, u64, cgroup_id),
	BLOODTEST_FIELD_CHARS(struct bloodtest_thread_record, comm),
	COUNTER("cpu_ns", BLOODTEST_CPU_NS, "ns"),
	COUNTER("user_ns", BLOODTEST_USER_NS, "ns"),
	COUNTER("system_ns", BLOODTEST_SYSTEM_NS, "ns"),
	COUNTER("wait_ns", BLOODTEST_WAIT_NS, "ns"),
	COUNTER("voluntary_switches", BLOODTEST_VOLUNTARY_SWITCHES, ""),
	COUNTER("involuntary_switches", BLOODTEST_INVOLUNTARY_SWITCHES, ""),
	COUNTER("minor_faults", BLOODTEST_MINOR_FAULTS, ""),
	COUNTER("major_faults", BLOODTEST_MAJOR_FAULTS, ""),
	COUNTER("read_bytes", BLOODTEST_READ_BYTES, "bytes"),
	COUNTER("write_bytes", BLOODTEST_WRITE_BYTES, "bytes"),
	COUNTER("cancelled_write_bytes", BLOODTEST_CANCELLED_WRITE_BYTES, "bytes"),
	COUNTER("read_chars", BLOODTEST_READ_CHARS, "bytes"),
	COUNTER("write_chars", BLOODTEST_WRITE_CHARS, "bytes"),
};

const struct bloodtest_layout bloodtest_thread_layout =
	BLOODTEST_LAYOUT("threads", struct bloodtest_thread_record, thread_fields);

/**
 * bloodtest_deltas_init - set up the buffers
 * @deltas: zeroed; to be freed later, even if this fails
 * @checkup: gets the stream of threads, and provides the budget
 *
 * Return: 0 or an errno.
 */
int bloodtest_deltas_init(struct bloodtest_deltas *deltas, struct bloodtest_checkup *checkup)
{
	const size_t reading = sizeof(struct bloodtest_reading);
	const size_t snapshot = sizeof(struct bloodtest_snapshot);

	deltas->records = bloodtest_add_stream(checkup, &bloodtest_thread_layout, -1,
					       BLOODTEST_MAX_RECORDS, 0);
	if (IS_ERR(deltas->records))
		return PTR_ERR(deltas->records);

	return bloodtest_init_scratch(checkup, &deltas->baselines, reading,
				      BLOODTEST_SHARE_BASELINES) ?:
	       bloodtest_init_scratch(checkup, &deltas->log, snapshot,
				      BLOODTEST_SHARE_THREAD_EXITS) ?:
	       bloodtest_init_scratch(checkup, &deltas->ends, snapshot,
				      BLOODTEST_SHARE_THREAD_ENDS) ?:
	       bloodtest_pages_reserve(&deltas->log, LOG_RESERVE, BLOODTEST_GFP);
}

void bloodtest_deltas_free(struct bloodtest_deltas *deltas)
{
	bloodtest_pages_free(&deltas->baselines);
	bloodtest_pages_free(&deltas->log);
	bloodtest_pages_free(&deltas->ends);
}

/* The entry for the same thread in a walk's buffer, or NULL. */
static void *find_in_walk(struct bloodtest_pages *walk, const struct bloodtest_reading *reading)
{
	struct bloodtest_reading *found;

	found = bloodtest_pages_search(walk, walk->count, offsetof(typeof(*found), tid),
				       reading->tid);
	return found && found->task == reading->task && found->start_ns == reading->start_ns ?
	       found : NULL;
}

static struct bloodtest_snapshot *renamed_at(struct bloodtest_deltas *deltas, const void *task)
{
	struct bloodtest_snapshot *snapshot;

	hash_for_each_possible(deltas->renamed, snapshot, renamed, (unsigned long)task)
		if (snapshot->reading.task == task)
			return snapshot;
	return NULL;
}

static const struct bloodtest_reading *find_renamed(struct bloodtest_deltas *deltas,
						    const struct bloodtest_reading *reading)
{
	struct bloodtest_snapshot *before = renamed_at(deltas, reading->task);

	/* The leader that it became is older; whoever reuses its address is younger. */
	return before && before->reading.start_ns >= reading->start_ns ? &before->reading : NULL;
}

static void add_renamed(struct bloodtest_deltas *deltas, struct bloodtest_snapshot *snapshot)
{
	struct bloodtest_snapshot *before = renamed_at(deltas, snapshot->reading.task);

	if (before)
		hash_del(&before->renamed);
	hash_add(deltas->renamed, &snapshot->renamed, (unsigned long)snapshot->reading.task);
}

/* The scheduler's clock gives the CPU time; ticks only split it into user and system. */
static void split_cpu_time(struct bloodtest_thread_record *record)
{
	u64 *counters = record->counters;
	u64 ticks = counters[BLOODTEST_USER_NS] + counters[BLOODTEST_SYSTEM_NS];
	u64 cpu = counters[BLOODTEST_CPU_NS];

	if (ticks) {
		counters[BLOODTEST_USER_NS] = mul_u64_u64_div_u64(cpu, counters[BLOODTEST_USER_NS],
								 ticks);
		counters[BLOODTEST_SYSTEM_NS] = cpu - counters[BLOODTEST_USER_NS];
	} else if (cpu) {
		record->flags |= BLOODTEST_TASK_UNSPLIT;
	}
}

static void add_record(struct bloodtest_deltas *deltas, const struct bloodtest_snapshot *snapshot)
{
	static const struct bloodtest_reading zero;
	const struct bloodtest_reading *to = &snapshot->reading, *from;
	struct bloodtest_thread_record *record;
	u32 flags = snapshot->flags;

	from = find_renamed(deltas, to) ?: find_in_walk(&deltas->baselines, to);
	if (from) {
		/* The snapshot only knows whether it has called exec in all its life. */
		if (from->exec_id == to->exec_id && snapshot->reason != BLOODTEST_AT_EXEC)
			flags &= ~BLOODTEST_TASK_EXECED;
	} else if (to->start_ns >= deltas->start_ns) {
		from = &zero;
		flags |= BLOODTEST_TASK_BORN;
	} else {
		from = to;
		flags = (flags | BLOODTEST_TASK_NO_BASELINE) & ~BLOODTEST_TASK_EXECED;
	}

	/* Asleep, but still queued: delayed dequeue (se.sched_delayed). */
	if (snapshot->state == 'S' && !(flags & ~BLOODTEST_TASK_KERNEL) &&
	    !memcmp(from->counters, to->counters, sizeof(to->counters)))
		return;

	record = bloodtest_pages_add(deltas->records, BLOODTEST_GFP);
	if (!record)
		return;

	record->tid = to->tid;
	record->pid = snapshot->pid;
	record->flags = flags;
	record->exit_code = snapshot->exit_code;
	record->cpu = snapshot->cpu;
	record->state = snapshot->state;
	record->start_ns = to->start_ns;
	record->process_start_ns = snapshot->process_start_ns;
	record->cgroup_id = snapshot->cgroup_id;
	memcpy(record->comm, snapshot->comm, sizeof(record->comm));
	for (int i = 0; i < BLOODTEST_NR_THREAD_COUNTERS; i++)
		record->counters[i] = max(to->counters[i], from->counters[i]) - from->counters[i];
	split_cpu_time(record);

	if (flags & BLOODTEST_TASK_NO_BASELINE)
		deltas->no_baseline++;
}

/* Either can be the later one, so take the larger of each figure. */
static void merge_end(struct bloodtest_deltas *deltas, struct bloodtest_snapshot *snapshot)
{
	struct bloodtest_snapshot *end = find_in_walk(&deltas->ends, &snapshot->reading);
	u64 *counters = snapshot->reading.counters;

	if (!end || end->reason == BLOODTEST_MERGED)
		return;

	for (int i = 0; i < BLOODTEST_NR_THREAD_COUNTERS; i++)
		counters[i] = max(counters[i], end->reading.counters[i]);
	snapshot->flags |= end->flags;
	if (end->flags & BLOODTEST_TASK_ZOMBIE || snapshot->reason == BLOODTEST_AT_EXEC)
		snapshot->state = end->state;
	end->reason = BLOODTEST_MERGED;
}

/**
 * bloodtest_deltas_compute - write the records
 * @deltas: that nothing is added to any more
 *
 * Return: 0, or -EINTR if the caller was killed.
 */
int bloodtest_deltas_compute(struct bloodtest_deltas *deltas)
{
	struct bloodtest_snapshot *snapshot;

	bloodtest_for_each_record(snapshot, &deltas->log) {
		if (snapshot->reason != BLOODTEST_IN_EXEC) {
			merge_end(deltas, snapshot);
			add_record(deltas, snapshot);
		}
		if (snapshot->reason != BLOODTEST_AT_EXIT)
			add_renamed(deltas, snapshot);
		if (bloodtest_yield())
			return -EINTR;
	}
	bloodtest_for_each_record(snapshot, &deltas->ends) {
		if (snapshot->reason != BLOODTEST_MERGED)
			add_record(deltas, snapshot);
		if (bloodtest_yield())
			return -EINTR;
	}

	atomic_long_add(atomic_long_read(&deltas->log.dropped) +
			atomic_long_read(&deltas->ends.dropped), &deltas->records->dropped);
	return 0;
}
