/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_WALK_H
#define _BLOODTEST_WALK_H

#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "checkup.h"

/**
 * bloodtest_walk - visit every thread, in order of tid
 * @batch: the most pids to step over in one RCU section
 * @reserve: called before each batch, where it may sleep; or NULL
 * @visit: called under RCU for each thread, with its tid
 * @arg: for both
 *
 * The cursor is a number, so no exit can upset it. A thread that keeps its tid
 * throughout is visited once; one that is forked behind the cursor is not.
 *
 * A fresh find_ge_pid() for each thread would cost more than a visit does, and
 * so would an indirect call: hence the XArray iterator, and the inlining.
 *
 * Return: 0, or -EINTR if the caller was killed.
 */
static __always_inline int bloodtest_walk(unsigned int batch, void (*reserve)(void *arg),
					  void (*visit)(struct task_struct *, u32 tid, void *arg),
					  void *arg)
{
	XA_STATE(xas, &init_pid_ns.idr.idr_rt, 0);
	struct pid *pid;

	do {
		unsigned int left = batch;

		if (bloodtest_yield())
			return -EINTR;
		if (reserve)
			reserve(arg);

		rcu_read_lock();
		xas_for_each(&xas, pid, INT_MAX) {
			struct hlist_node *first;

			if (xas_retry(&xas, pid))
				continue;

			/* A pid that only names a session has no task, but is a step. */
			first = rcu_dereference(hlist_first_rcu(&pid->tasks[PIDTYPE_PID]));
			if (first)
				visit(hlist_entry(first, struct task_struct,
						  pid_links[PIDTYPE_PID]), xas.xa_index, arg);
			if (!--left) {
				xas_pause(&xas);
				break;
			}
		}
		rcu_read_unlock();
	} while (pid);

	return 0;
}

static inline void bloodtest_copy_comm(char *to, const struct task_struct *task)
{
	/* A name that is being changed may come out as a mix, as it does in /proc. */
	data_race(memcpy(to, task->comm, TASK_COMM_LEN));
	to[TASK_COMM_LEN - 1] = '\0';
}

/*
 * For a sample. A thread that has released itself runs on for a while, maybe
 * preempted, and by then its leader can have been freed.
 */
static inline struct task_struct *bloodtest_current_leader(void)
{
	return pid_alive(current) ? READ_ONCE(current->group_leader) : current;
}

/* With the tgid, this names a process: not even an exec by another thread moves it. */
static inline u64 bloodtest_process_start(const struct task_struct *task)
{
	return READ_ONCE(task->group_leader)->start_time;
}

#endif /* _BLOODTEST_WALK_H */
