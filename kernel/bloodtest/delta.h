/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_DELTA_H
#define _BLOODTEST_DELTA_H

#include <linux/hashtable.h>
#include <linux/sched.h>

#include "checkup.h"

/* What is counted for a thread. Each only ever grows. */
enum bloodtest_thread_counter {
	BLOODTEST_CPU_NS,
	BLOODTEST_USER_NS,
	BLOODTEST_SYSTEM_NS,
	BLOODTEST_WAIT_NS,
	BLOODTEST_VOLUNTARY_SWITCHES,
	BLOODTEST_INVOLUNTARY_SWITCHES,
	BLOODTEST_MINOR_FAULTS,
	BLOODTEST_MAJOR_FAULTS,
	BLOODTEST_READ_BYTES,
	BLOODTEST_WRITE_BYTES,
	BLOODTEST_CANCELLED_WRITE_BYTES,
	BLOODTEST_READ_CHARS,
	BLOODTEST_WRITE_CHARS,
	BLOODTEST_NR_THREAD_COUNTERS
};

struct bloodtest_thread_record {
	u32 tid;
	u32 pid;
	u32 flags;
	s32 exit_code;
	u32 cpu;
	u32 name;
	u8 state;
	aligned_u64 start_ns;
	u64 process_start_ns;
	u64 cgroup_id;
	char comm[TASK_COMM_LEN];
	u64 counters[BLOODTEST_NR_THREAD_COUNTERS];
};

extern const struct bloodtest_layout bloodtest_thread_layout;

/**
 * struct bloodtest_reading - a thread's totals at one moment
 * @task:	only ever compared: no reference is held, and it may be reused
 * @start_ns:	its start_time then
 * @tid:	its tid then
 * @exec_id:	its self_exec_id then
 * @counters:	since it began
 */
struct bloodtest_reading {
	const void *task;
	u64 start_ns;
	u32 tid;
	u32 exec_id;
	u64 counters[BLOODTEST_NR_THREAD_COUNTERS];
};

enum bloodtest_reason {
	BLOODTEST_AT_END,	/* the last walk saw it */
	BLOODTEST_AT_EXIT,
	BLOODTEST_AT_EXEC,	/* it is about to take over its leader's identity */
	BLOODTEST_IN_EXEC,	/* the first walk saw it doing so */
	BLOODTEST_MERGED,	/* into another snapshot of the same thread */
};

/**
 * struct bloodtest_snapshot - a reading, and all else that a record needs
 * @reading:	the totals
 * @renamed:	in bloodtest_deltas.renamed
 * @process_start_ns: this and the rest, but for @reason, are as in the record
 * @cgroup_id:	see above
 * @comm:	see above
 * @pid:	see above
 * @flags:	see above
 * @exit_code:	see above
 * @cpu:	see above
 * @state:	see above
 * @reason:	an enum bloodtest_reason
 */
struct bloodtest_snapshot {
	struct bloodtest_reading reading;
	struct hlist_node renamed;
	u64 process_start_ns;
	u64 cgroup_id;
	char comm[TASK_COMM_LEN];
	u32 pid;
	u32 flags;
	s32 exit_code;
	u16 cpu;
	u8 state;
	u8 reason;
};

/**
 * struct bloodtest_deltas - the snapshots of all threads, and their deltas
 * @start_ns:	of the window
 * @baselines:	readings from the first walk, by tid
 * @log:	snapshots in the window, in order; under the checkup's lock
 * @ends:	snapshots from the last walk, by tid; it skips those that slept
 * @renamed:	entries of @log that are baselines, the newest for each task
 * @records:	the result
 * @no_baseline: how many of those say that their counters are not known
 */
struct bloodtest_deltas {
	u64 start_ns;
	struct bloodtest_pages baselines;
	struct bloodtest_pages log;
	struct bloodtest_pages ends;
	DECLARE_HASHTABLE(renamed, 6);
	struct bloodtest_pages *records;
	u64 no_baseline;
};

int bloodtest_deltas_init(struct bloodtest_deltas *deltas, struct bloodtest_checkup *checkup);
int bloodtest_deltas_compute(struct bloodtest_deltas *deltas);
void bloodtest_deltas_free(struct bloodtest_deltas *deltas);

#endif /* _BLOODTEST_DELTA_H */
