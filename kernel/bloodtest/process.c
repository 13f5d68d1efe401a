// SPDX-License-Identifier: GPL-2.0
/*
 * The name, parent, user, cgroup and memory of each process. Its activity
 * is in the records of its threads.
 */
#include <linux/cred.h>
#include <linux/mm.h>

#include "cgroup.h"
#include "process.h"
#include "walk.h"

/* How far to look for a live thread; most of a process's can be exiting. */
#define MM_OWNER_TRIES	8
#define PEAK_SLOTS	256
#define EXIT_RESERVE	32

struct process_record {
	u32 pid;
	u32 ppid;
	u32 uid;
	u32 flags;
	u32 nr_threads;
	s32 exit_code;
	u64 start_ns;
	u64 parent_start_ns;
	u64 cgroup_id;
	u64 rss_bytes;
	u64 swap_bytes;
	char comm[TASK_COMM_LEN];
};

static const struct bloodtest_field process_fields[] = {
	BLOODTEST_FIELD(struct process_record, u32, pid),
	BLOODTEST_FIELD(struct process_record, u32, ppid),
	BLOODTEST_FIELD(struct process_record, u32, uid),
	BLOODTEST_FIELD(struct process_record, u32, flags),
	BLOODTEST_FIELD(struct process_record, u32, nr_threads),
	BLOODTEST_FIELD(struct process_record, s32, exit_code),
	BLOODTEST_FIELD_NS(struct process_record, start_ns),
	BLOODTEST_FIELD_NS(struct process_record, parent_start_ns),
	BLOODTEST_FIELD(struct process_record, u64, cgroup_id),
	BLOODTEST_FIELD_BYTES(struct process_record, rss_bytes),
	BLOODTEST_FIELD_BYTES(struct process_record, swap_bytes),
	BLOODTEST_FIELD_CHARS(struct process_record, comm),
};

static const struct bloodtest_layout process_layout =
	BLOODTEST_LAYOUT("processes", struct process_record, process_fields);

/**
 * struct process_state - the collector
 * @records:	the stream; only the task that drives the checkup writes to it
 * @cgroup_id:	of the last one there; neighbours tend to share a cgroup
 * @exited:	records of those that exited; under the checkup's lock
 * @peaks:	carry a process's peak memory from the hook that still sees its mm
 *		to the one that records it; likewise. signal->maxrss will not do,
 *		for after a vfork() it has the parent's.
 */
struct process_state {
	struct bloodtest_pages *records;
	u64 cgroup_id;
	struct bloodtest_pages exited;
	struct {
		u32 pid;
		unsigned long pages;
	} peaks[PEAK_SLOTS];
};

struct task_struct *__bloodtest_lock_mm_owner(struct task_struct *leader)
{
	struct task_struct *thread;
	int tries = MM_OWNER_TRIES;

	for_each_thread(leader, thread) {
		task_lock(thread);
		if (thread->mm) {
			/* For sparse, which hears of it from our inline caller. */
			__release(&thread->alloc_lock);
			return thread;
		}
		task_unlock(thread);
		if (!--tries)
			break;
	}
	return NULL;
}

/* get_mm_rss() leaves out what each CPU has not yet folded in, which can be all. */
static unsigned long exact_rss(struct mm_struct *mm)
{
	return percpu_counter_sum_positive(&mm->rss_stat[MM_FILEPAGES]) +
	       percpu_counter_sum_positive(&mm->rss_stat[MM_ANONPAGES]) +
	       percpu_counter_sum_positive(&mm->rss_stat[MM_SHMEMPAGES]);
}

static void read_memory(struct process_record *record, struct task_struct *leader, bool exact)
{
	struct task_struct *owner = bloodtest_lock_mm_owner(leader);

	if (!owner) {
		if (!(record->flags & BLOODTEST_TASK_ZOMBIE))
			record->flags |= BLOODTEST_TASK_NO_MEMORY;
		return;
	}
	record->rss_bytes = (u64)(exact ? exact_rss(owner->mm) : get_mm_rss(owner->mm))
			    << PAGE_SHIFT;
	record->swap_bytes = (u64)get_mm_counter(owner->mm, MM_SWAPENTS) << PAGE_SHIFT;
	task_unlock(owner);
}

/* Under RCU. */
static __always_inline void describe(struct bloodtest_checkup *checkup,
				     struct process_record *record, struct task_struct *leader)
{
	struct task_struct *parent = rcu_dereference(leader->real_parent);

	record->start_ns = leader->start_time;
	record->ppid = parent->tgid;
	record->parent_start_ns = bloodtest_process_start(parent);
	record->uid = __kuid_val(__task_cred(leader)->uid);
	record->nr_threads = atomic_read(&leader->signal->live);
	bloodtest_copy_comm(record->comm, leader);

	if (READ_ONCE(leader->flags) & PF_KTHREAD)
		record->flags |= BLOODTEST_TASK_KERNEL;
	if (record->start_ns >= checkup->start_ns)
		record->flags |= BLOODTEST_TASK_BORN;
	if (!record->nr_threads)
		record->exit_code = READ_ONCE(leader->signal->group_exit_code);
}

void bloodtest_reserve_processes(struct bloodtest_checkup *checkup, unsigned int processes)
{
	struct process_state *state = bloodtest_state(checkup, process);

	bloodtest_pages_reserve(state->records, processes, BLOODTEST_GFP);
}

/**
 * bloodtest_visit_process - record a process that is there at the end
 * @checkup: for whom
 * @leader: its first thread
 * @pid: higher than at the last call
 * @active: sum the per-CPU parts of its memory counters, for an exact value
 *
 * Context: Under RCU.
 */
void bloodtest_visit_process(struct bloodtest_checkup *checkup, struct task_struct *leader,
			     u32 pid, bool active)
{
	struct process_state *state = bloodtest_state(checkup, process);
	struct process_record *record = bloodtest_pages_append(state->records);

	if (!record)
		return;

	record->pid = pid;
	describe(checkup, record, leader);
	if (state->cgroup_id != bloodtest_cgroup_id(leader))
		state->cgroup_id = bloodtest_record_cgroup(checkup, leader);
	record->cgroup_id = state->cgroup_id;
	/* For one that is exiting just now, either answer will do. */
	if (!record->nr_threads && data_race(leader->exit_state && thread_group_empty(leader)))
		record->flags |= BLOODTEST_TASK_ZOMBIE;
	if (!(record->flags & BLOODTEST_TASK_KERNEL))
		read_memory(record, leader, active);
}

static void save_peak_rss(struct bloodtest_checkup *checkup, struct process_state *state)
{
	unsigned int slot = current->tgid % PEAK_SLOTS;
	unsigned long pages = 0;

	if (current->mm && !(current->flags & PF_KTHREAD))
		pages = max(get_mm_hiwater_rss(current->mm), exact_rss(current->mm));

	spin_lock(&checkup->lock);
	state->peaks[slot].pid = current->tgid;
	state->peaks[slot].pages = pages;
	spin_unlock(&checkup->lock);
}

static void record_exit(struct bloodtest_checkup *checkup, struct process_state *state)
{
	struct process_record seen = { .pid = current->tgid, .flags = BLOODTEST_TASK_EXITED };
	unsigned int slot = seen.pid % PEAK_SLOTS;
	struct process_record *record;

	scoped_guard(rcu) {
		struct task_struct *leader = READ_ONCE(current->group_leader);

		describe(checkup, &seen, leader);
		seen.cgroup_id = bloodtest_record_cgroup(checkup, leader);
	}

	spin_lock(&checkup->lock);
	if (state->peaks[slot].pid == seen.pid)
		seen.rss_bytes = (u64)state->peaks[slot].pages << PAGE_SHIFT;
	else
		seen.flags |= BLOODTEST_TASK_NO_MEMORY;

	record = checkup->hooks_off ? NULL :
		 bloodtest_pages_add(&state->exited, BLOODTEST_GFP_NOWAIT);
	if (record)
		*record = seen;
	spin_unlock(&checkup->lock);
}

static void process_hook(struct bloodtest_checkup *checkup, void *data, enum bloodtest_hook hook)
{
	if (hook == BLOODTEST_HOOK_EXIT_MM)
		save_peak_rss(checkup, data);
	else if (hook == BLOODTEST_HOOK_PROCESS_EXIT)
		record_exit(checkup, data);
}

static int process_finalize(struct bloodtest_checkup *checkup, void *data)
{
	struct process_state *state = data;
	unsigned long walked = state->records->count;
	struct process_record *exited, *record;

	bloodtest_for_each_record(exited, &state->exited) {
		/* Both saw one that is not reaped yet, or that exited behind the walk. */
		record = bloodtest_pages_search(state->records, walked,
						offsetof(typeof(*record), pid), exited->pid);
		if (record && record->start_ns == exited->start_ns)
			exited->flags |= record->flags & BLOODTEST_TASK_ZOMBIE;
		else
			record = bloodtest_pages_add(state->records, BLOODTEST_GFP);
		if (record)
			*record = *exited;
		if (bloodtest_yield())
			return -EINTR;
	}
	atomic_long_add(atomic_long_read(&state->exited.dropped), &state->records->dropped);
	bloodtest_pages_free(&state->exited);
	return 0;
}

static int process_prepare(struct bloodtest_checkup *checkup, void *data,
			   const struct bloodtest_config *config)
{
	struct process_state *state = data;

	state->records = bloodtest_add_stream(checkup, &process_layout, -1,
					      BLOODTEST_MAX_RECORDS, 0);
	if (IS_ERR(state->records))
		return PTR_ERR(state->records);

	return bloodtest_init_scratch(checkup, &state->exited, process_layout.size,
				      BLOODTEST_SHARE_PROCESS_EXITS) ?:
	       bloodtest_pages_reserve(&state->exited, EXIT_RESERVE, BLOODTEST_GFP);
}

static void process_release(void *data)
{
	struct process_state *state = data;

	bloodtest_pages_free(&state->exited);
}

const struct bloodtest_collector bloodtest_process_collector = {
	.needs		= BLOODTEST_NEEDS_CGROUP,
	.size		= sizeof(struct process_state),
	.prepare	= process_prepare,
	.hook		= process_hook,
	.finalize		= process_finalize,
	.release	= process_release,
};
