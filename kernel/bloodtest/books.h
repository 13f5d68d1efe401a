/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_BOOKS_H
#define _BLOODTEST_BOOKS_H

#include <linux/hashtable.h>
#include <linux/sched.h>

#include "checkup.h"

/* What is counted for a thread. Each only ever grows. */
enum bloodtest_figure {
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
	BLOODTEST_NR_FIGURES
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
	u64 figures[BLOODTEST_NR_FIGURES];
};

extern const struct bloodtest_layout bloodtest_thread_layout;

/**
 * struct bloodtest_reading - a thread's totals at one moment
 * @task:	only ever compared: no reference is held, and it may be reused
 * @start_ns:	its start_time then
 * @tid:	its tid then
 * @exec_id:	its self_exec_id then
 * @figures:	since it began
 */
struct bloodtest_reading {
	const void *task;
	u64 start_ns;
	u32 tid;
	u32 exec_id;
	u64 figures[BLOODTEST_NR_FIGURES];
};

enum bloodtest_occasion {
	BLOODTEST_AT_END,	/* the last walk saw it */
	BLOODTEST_AT_EXIT,
	BLOODTEST_AT_EXEC,	/* it is about to take over its leader's identity */
	BLOODTEST_IN_EXEC,	/* the first walk saw it doing so */
	BLOODTEST_MERGED,	/* into another sighting of the same thread */
};

/**
 * struct bloodtest_sighting - a reading, and all else that a record needs
 * @reading:	the totals
 * @renamed:	in bloodtest_books.renamed
 * @process_start_ns: this and the rest, but for @occasion, are as in the record
 * @cgroup_id:	see above
 * @comm:	see above
 * @pid:	see above
 * @flags:	see above
 * @exit_code:	see above
 * @cpu:	see above
 * @state:	see above
 * @occasion:	an enum bloodtest_occasion
 */
struct bloodtest_sighting {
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
	u8 occasion;
};

/**
 * struct bloodtest_books - all that was seen of the threads
 * @start_ns:	of the window
 * @baselines:	readings from the first walk, by tid
 * @log:	sightings in the window, in order; under the checkup's lock
 * @ends:	sightings from the last walk, by tid; it passes over idle threads
 * @renamed:	entries of @log that are baselines, the newest for each task
 * @records:	the result
 * @no_baseline: how many of those say that their figures are not known
 */
struct bloodtest_books {
	u64 start_ns;
	struct bloodtest_pages baselines;
	struct bloodtest_pages log;
	struct bloodtest_pages ends;
	DECLARE_HASHTABLE(renamed, 6);
	struct bloodtest_pages *records;
	u64 no_baseline;
};

int bloodtest_books_open(struct bloodtest_books *books, struct bloodtest_checkup *checkup);
int bloodtest_books_settle(struct bloodtest_books *books);
void bloodtest_books_free(struct bloodtest_books *books);

#endif /* _BLOODTEST_BOOKS_H */
