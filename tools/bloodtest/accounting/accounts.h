/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who used the machine: the model of the streams "cpus", "threads", "processes"
 * and "cgroups". It is checkup->accounts, which is never NULL.
 *
 * Any u64 figure can be NOT_MEASURED, unless it says otherwise. Every order is
 * total, so that a report comes out the same each time.
 */
#ifndef BLOODTEST_ACCOUNTS_H
#define BLOODTEST_ACCOUNTS_H

#include "core/checkup.h"

#define COMM_SIZE	17

#define NR_FIGURES	13

/* What was used in the window. A sum is NOT_MEASURED only if all its terms are. */
struct usage {
	union {
		struct {
			u64 cpu_ns;
			u64 user_ns;	/* these two can add up to less than cpu_ns */
			u64 system_ns;
			u64 wait_ns;	/* runnable, with no CPU */
			u64 voluntary_switches;
			u64 involuntary_switches;
			u64 minor_faults;
			u64 major_faults;
			u64 read_bytes;	/* storage */
			u64 write_bytes;
			u64 cancelled_write_bytes;
			u64 read_chars;	/* read() and write() */
			u64 write_chars;
		};
		u64 figures[NR_FIGURES];
	};
};

/* As in streams.rst, but no time is more than online_ns. */
struct cpu {
	u32 cpu;
	u32 flags;			/* BLOODTEST_CPU_* */
	u64 online_ns;			/* always measured; if 0, no other time is */
	u64 busy_ns;			/* includes steal while it had work */
	u64 idle_ns;
	u64 iowait_ns;
	u64 user_ns;			/* includes guest_ns */
	u64 nice_ns;			/* includes guest_nice_ns */
	u64 system_ns;
	u64 irq_ns;
	u64 softirq_ns;
	u64 steal_ns;
	u64 guest_ns;
	u64 guest_nice_ns;
	u64 interrupt_ns;

	bool senseless;			/* an impossible time was made NOT_MEASURED */
};

struct thread {
	u32 tid;
	u32 pid;
	u64 process_start_ns;
	u64 start_ns;
	char comm[COMM_SIZE];
	const char *name;		/* never NULL: a kernel thread's whole name, or comm */
	u32 flags;			/* BLOODTEST_TASK_* */
	u8 state;			/* 'R', 'S', 'D'... */
	u32 exit_code;
	u32 cpu;
	u64 cgroup_id;
	struct usage usage;

	struct process *process;	/* never NULL */
	struct cgroup *cgroup;		/* or NULL */
	bool in_scope;
};

struct process {
	u32 pid;
	u64 start_ns;
	u32 ppid;
	u64 parent_start_ns;
	char comm[COMM_SIZE];
	u64 uid;
	u32 flags;			/* BLOODTEST_TASK_* */
	u64 nr_threads;			/* alive at the end */
	u32 exit_code;
	u64 cgroup_id;
	u64 rss_bytes;			/* its peak, if it exited */
	u64 swap_bytes;
	u64 children_cpu_ns;		/* from /proc only: of children reaped in the window */

	const char *name;		/* never NULL: a kernel thread's whole name, or comm */
	const char *cmdline;		/* or NULL: it is read only for the top ones */
	struct process *parent;		/* or NULL */
	struct cgroup *cgroup;		/* or NULL */
	struct usage usage;		/* its own threads' */
	struct thread *threads;		/* those that did something, most CPU first */
	size_t nr_active;
	size_t nr_blocked;		/* of them, in uninterruptible sleep */
	struct process *starter;	/* see group.parent */
	size_t nr_children;		/* that exited in the window */
	bool unrecorded;		/* known only from its threads */
	bool in_scope;
};

/* Processes taken together. */
struct group {
	const char *name;
	struct process **processes;	/* most CPU first */
	size_t count;
	size_t nr_exited;
	struct usage usage;
	u64 rss_bytes;			/* the living together, or the largest peak if more */
	/*
	 * Who started them: the nearest ancestor that is no mere go-between, so
	 * make rather than each gcc. If they differ, the one behind the most CPU
	 * time. May be NULL.
	 */
	struct process *parent;
	size_t nr_parents;
};

struct cgroup {
	const char *path;		/* "/" is the root */
	u64 id;				/* NOT_MEASURED for one known only as an ancestor */
	struct cgroup *parent;
	struct usage own;		/* of the threads in it */
	struct usage usage;		/* descendants included */
	bool in_scope;
	bool active;			/* a thread in it, or below it, did something */
	bool active_in_scope;
};

/* The machine, or a part of it. Each array has the most CPU first. */
struct view {
	/* Each that ran, exited or was blocked, and the largest in memory; or --all. */
	struct process **processes;
	size_t nr_processes;
	/* The same, with the short-lived of one name and parent as one crowd. */
	struct group *rows;
	size_t nr_rows;
	/* Those that did something, by name alone. */
	struct group *programs;
	size_t nr_programs;
	/* Those that exited, by group.parent alone; the name is the busiest program's. */
	struct group *broods;
	size_t nr_broods;
	/* Each in which something ran, and their ancestors; or --all. */
	struct cgroup **cgroups;
	size_t nr_cgroups;
	struct usage usage;
};

/* busy = attributed + residual, and attributed = threads + interrupt + steal. */
struct balance {
	u64 busy_ns;
	u64 attributed_ns;
	s64 residual_ns;		/* means something only if both are measured */
	u64 threads_ns;
	u64 interrupt_ns;		/* NOT_MEASURED if it is within threads_ns */
	u64 steal_ns;			/* likewise */
	u64 tolerance_ns;		/* the residual that the method itself can leave */
};

struct accounts {
	struct cpu *cpus;		/* every possible one, by number */
	size_t nr_cpus;
	size_t nr_online;		/* for any of the window */
	struct cpu total;		/* sums; a time is NOT_MEASURED if it is on any CPU */
	struct balance balance;

	struct view machine;
	struct view scope;		/* what --pid and --cgroup leave: show this one */
	bool scoped;

	struct thread *threads;		/* each that did something, by process */
	size_t nr_threads;
	/* By pid and start: those in the views, zombies, and their ancestors. */
	struct process **known;
	size_t nr_known;
	struct cgroup **cgroups;	/* all, by path */
	size_t nr_cgroups;
	const char *no_cgroups;		/* why there are none, or NULL */
	const char *no_io;		/* why storage I/O is not measured, or NULL */

	u64 total_processes;		/* at the end, sleepers and zombies included */
	u64 total_threads;
	u64 nr_zombies;
	u64 nr_born;			/* processes, in the window */
	u64 nr_exited;
	u64 nr_no_baseline;		/* threads whose figures are not known */

	struct usage idle;		/* of what did nothing: 0, where it is measured */

	/* The rest is for the lookups. */
	struct cgroup_id {
		u64 id;
		struct cgroup *cgroup;
	} *cgroup_ids;
	size_t nr_cgroup_ids;
};

/* These give NULL if there is none. */
struct process *find_process(const struct accounts *accounts, u32 pid, u64 start_ns);
struct cgroup *find_cgroup(const struct accounts *accounts, const char *path);
struct cgroup *find_cgroup_id(const struct accounts *accounts, u64 id);

static inline bool process_exited(const struct process *process)
{
	return process->flags & BLOODTEST_TASK_EXITED;
}

static inline bool process_short_lived(const struct process *process)
{
	return process_exited(process) && (process->flags & BLOODTEST_TASK_BORN);
}

static inline struct process *process_starter(const struct process *process)
{
	return process->starter;
}

/* The unit or container in a cgroup's path: "nginx.service", "docker 3f2a1b9c04de"; or NULL. */
const char *cgroup_unit(struct arena *arena, const struct cgroup *cgroup);
/* Whether @path is @top or below it. */
bool cgroup_within(const char *path, const char *top);
/* "cpu_ns" for 0, and so on. */
const char *figure_name(size_t figure);
/* Bytes read and written. */
u64 usage_io(const struct usage *usage);
void usage_add(struct usage *sum, const struct usage *usage);

/* How long the threads took to read. */
struct walks {
	u64 start_walk_ns;
	u64 end_walk_ns;
	u64 nr_threads;
};

/* Nothing measured: where a sum starts. */
extern const struct usage no_usage;

/* The streams, for a source other than the kernel. Their members are the first ones above. */
extern const struct layout cpu_layout, thread_layout, process_layout, cgroup_layout, walks_layout;

#endif
