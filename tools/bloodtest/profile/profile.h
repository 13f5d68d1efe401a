/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The profile of a checkup, as renderers and findings read it. --pid and
 * --cgroup have been applied. Text may hold any bytes: escape it.
 */
#ifndef BLOODTEST_PROFILE_H
#define BLOODTEST_PROFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct checkup;

#define PROFILE_MAX_DEPTH	256

/* A function, or a place in a file where no name could be proved. */
struct frame {
	const char *symbol;	/* demangled; NULL if not known */
	const char *object;	/* a path, or "[kernel]", "[MODULE]", "[vdso]"... */
	const char *label;	/* what to show: the symbol, else "FILE+0xOFFSET" */
	uint64_t offset;	/* in the file; 0 with a symbol */
	bool kernel;
};

/* The samples of one thread that have the same call stack. */
struct stack {
	uint32_t pid;		/* 0 for an interrupt on an idle CPU */
	uint32_t tid;
	uint64_t process_start_ns;
	uint64_t cgroup_id;
	const char *comm;	/* the thread's name at the time */
	const char *process;	/* the process's last name */
	bool interrupt;		/* taken in an interrupt or softirq */
	bool cut;		/* the real stack may go deeper */
	uint64_t samples;
	uint64_t period;	/* events that they stand for: weigh by this */
	uint32_t depth;		/* at least 1 */
	const uint32_t *frames;	/* indexes into profile.frames, innermost first */
};

/* The samples whose innermost frame is one function. */
struct hot_function {
	const struct frame *frame;
	uint64_t samples;
	uint64_t period;
	/* In profile.by_process only. */
	uint32_t pid;
	uint64_t process_start_ns;
	const char *process;
};

/* A CPU on which an event did not open. */
struct missed_cpu {
	uint32_t cpu;
	const char *reason;
};

struct profile {
	const char *missing;	/* why there is no profile; NULL if there is one */
	const char *event;	/* "cycles", "cpu-clock"... */
	bool is_clock;		/* periods are nanoseconds */
	bool is_cpu_time;	/* a clock or cycles: shares are shares of CPU use */
	uint64_t frequency_hz;	/* 0 with a fixed period */
	uint64_t fixed_period;

	uint64_t samples;	/* the sums over stacks */
	uint64_t period;
	uint64_t user_samples;	/* whose innermost frame is user code */
	uint64_t user_named;	/* and has a symbol */

	/* What is not here. These are for the whole machine. */
	bool truncated;		/* the buffers filled, and later samples are lost */
	bool overwritten;	/* or earlier ones */
	uint64_t lost;
	uint64_t first_ns;	/* the samples kept, from the start of the window */
	uint64_t last_ns;
	bool ended_early;	/* sampling did not last for the whole window */
	bool throttled;		/* perf held the rate down */
	uint32_t stalled_files;	/* not read in time, so their code has no names */
	bool no_user_symbols;	/* the recording tool had no libelf */
	struct missed_cpu *missed;
	size_t nr_missed;

	struct frame *frames;
	size_t nr_frames;
	struct stack *stacks;
	size_t nr_stacks;
	struct hot_function *functions;		/* for the machine, hottest first */
	size_t nr_functions;
	struct hot_function *by_process;	/* for each process, hottest first overall */
	size_t nr_by_process;
};

/* Never NULL; with ->missing set, the rest is zero. */
const struct profile *profile_of(const struct checkup *checkup);

/* A process's hottest function, or NULL if it was never sampled. */
const struct hot_function *profile_hottest(const struct profile *profile, uint32_t pid,
					   uint64_t start_ns);

#endif
