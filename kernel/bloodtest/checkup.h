/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_CHECKUP_H
#define _BLOODTEST_CHECKUP_H

#include <linux/bloodtest.h>
#include <linux/list.h>
#include <linux/refcount.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>
#include <uapi/linux/bloodtest.h>

#include "format.h"
#include "pages.h"

struct bloodtest_checkup;
struct bloodtest_event_config;
struct cgroup;

enum bloodtest_collector_id {
#define COLLECTOR(name, ...)	BLOODTEST_ID_##name,
#include "collectors.h"
#undef COLLECTOR
	BLOODTEST_NR_COLLECTORS
};

#define BLOODTEST_COLLECT(name)	BIT(BLOODTEST_ID_##name)

/**
 * struct bloodtest_config - what a front end asks for
 * @collect:		BLOODTEST_COLLECT() of each collector wanted
 * @memory_limit:	in bytes, or 0 for bloodtest_max_memory()
 * @spare_slot:		run in the one slot that the cap does not count; for a
 *			front end that takes turns, and must never be refused
 * @task_records:	how many the task collector keeps
 * @perf_records:	how many the perf collector keeps for each CPU
 * @sample:		the event to sample
 * @sample_ns:		when sampling ends by itself
 * @overwrite:		keep the newest samples, not the oldest
 * @cgroup:		the only subtree to profile, or NULL
 * @counters:		the events to count
 * @nr_counters:	how many
 * @addresses:		the result may show kernel addresses
 *
 * It is read only while the checkup is created, so none sees a later change.
 */
struct bloodtest_config {
	unsigned long collect;
	u64 memory_limit;
	bool spare_slot;
	u32 task_records;
	u32 perf_records;
	const struct bloodtest_event_config *sample;
	u64 sample_ns;
	bool overwrite;
	struct cgroup *cgroup;
	const struct bloodtest_event_config *counters;
	unsigned int nr_counters;
	bool addresses;
};

/**
 * struct bloodtest_collector - one source of records; each operation is optional
 * @size:	of its state, which is allocated zeroed and passed to the others
 * @prepare:	get whatever can fail, before the window
 * @start:	the window has begun, and the hooks are on
 * @hook:	look at the current task, which must not be kept waiting. It can
 *		come at any time before @release, so see bloodtest_checkup.sealed.
 * @stop:	the window has ended; the hooks are still on
 * @settle:	the hooks are off; turn what was seen into finished records
 * @cancel:	there will be no result; stop what costs the machine, since a hook
 *		can put @release off. It may come after @stop, or without @start.
 * @release:	undo @prepare, however far that or anything after it got
 *
 * All but @hook and @release run in the task that drives the checkup, and may
 * sleep. After @prepare, the only error is -EINTR for a fatal signal: what does
 * not fit is a counted drop.
 */
struct bloodtest_collector {
	size_t size;
	int (*prepare)(struct bloodtest_checkup *checkup, void *state,
		       const struct bloodtest_config *config);
	int (*start)(struct bloodtest_checkup *checkup, void *state);
	void (*hook)(struct bloodtest_checkup *checkup, void *state, enum bloodtest_hook hook);
	int (*stop)(struct bloodtest_checkup *checkup, void *state);
	int (*settle)(struct bloodtest_checkup *checkup, void *state);
	int (*cancel)(struct bloodtest_checkup *checkup, void *state);
	void (*release)(void *state);
};

#define COLLECTOR(name, ...) \
	extern const struct bloodtest_collector bloodtest_##name##_collector;
#include "collectors.h"
#undef COLLECTOR

/**
 * struct bloodtest_stream - records that are part of the result
 * @node:	in the checkup's list
 * @layout:	of a record
 * @cpu:	whose records they are, or -1
 * @pages:	the records
 */
struct bloodtest_stream {
	struct list_head node;
	const struct bloodtest_layout *layout;
	int cpu;
	struct bloodtest_pages pages;
};

/*
 * A checkup only ever moves down this list. The task that drives it makes each
 * move, and its front end sees to it that there is one such task at a time.
 */
enum bloodtest_phase {
	BLOODTEST_CONFIGURED,	/* the collectors are prepared */
	BLOODTEST_RUNNING,	/* it has a slot, and the hooks reach it */
	BLOODTEST_FINISHED,	/* the streams never change again */
	BLOODTEST_ABANDONED,	/* there will be no result */
};

/**
 * struct bloodtest_checkup - one window of time, seen whole
 * @refs:	one for its owner, one for each hook in progress, and one for
 *		each reader of the result
 * @phase:	see above
 * @allowed_slots: the bits in bloodtest_running that it may take
 * @slot:	the one that it took
 * @flags:	BLOODTEST_HAS_*
 * @start_ns:	when the window began, on the clock of task_struct.start_time
 * @end_ns:	when it ended
 * @realtime_ns: when it began, by the wall clock
 * @memory_limit: in bytes, as @budget began
 * @budget:	for all of its buffers
 * @streams:	the result; the list is fixed once the collectors are prepared
 * @collect:	which collectors it has
 * @state:	of each of those
 * @lock:	guards @sealed, and each buffer that a hook appends to
 * @sealed:	the hooks are off. Nobody waits for one that is under way, since
 *		its task may be starved; it must test this before it writes.
 * @work:	frees it when a hook had the last reference
 * @rcu:	a hook finds it under RCU
 */
struct bloodtest_checkup {
	refcount_t refs;
	enum bloodtest_phase phase;
	unsigned long allowed_slots;
	unsigned int slot;
	u32 flags;
	u64 start_ns;
	u64 end_ns;
	u64 realtime_ns;
	u64 memory_limit;
	struct bloodtest_budget budget;
	struct list_head streams;
	unsigned long collect;
	void *state[BLOODTEST_NR_COLLECTORS];

	spinlock_t lock;	/* see above */
	bool sealed;

	struct work_struct work;
	struct rcu_head rcu;
};

/* For front ends */
u64 bloodtest_max_memory(void);
struct bloodtest_checkup *bloodtest_create(const struct bloodtest_config *config);
int bloodtest_start(struct bloodtest_checkup *checkup);
int bloodtest_finish(struct bloodtest_checkup *checkup);
void bloodtest_close(struct bloodtest_checkup *checkup);
void bloodtest_put(struct bloodtest_checkup *checkup);
struct bloodtest_pages *bloodtest_find_stream(struct bloodtest_checkup *checkup,
					      const struct bloodtest_layout *layout, int cpu);

static inline struct bloodtest_checkup *bloodtest_get(struct bloodtest_checkup *checkup)
{
	if (checkup)
		refcount_inc(&checkup->refs);
	return checkup;
}

/* For collectors */
struct bloodtest_pages *bloodtest_add_stream(struct bloodtest_checkup *checkup,
					     const struct bloodtest_layout *layout, int cpu,
					     u64 max_records, unsigned long reserve);
int bloodtest_yield(void);

/* How many records of this size fit in the given fraction of the memory limit. */
static inline u64 bloodtest_share(struct bloodtest_checkup *checkup, unsigned int fraction,
				  size_t size)
{
	return div_u64(div_u64(checkup->memory_limit, fraction), size) ?: 1;
}

/* Set up a buffer that is not part of the result, and that the collector frees. */
static inline int bloodtest_init_scratch(struct bloodtest_checkup *checkup,
					 struct bloodtest_pages *pages, size_t size,
					 unsigned int fraction)
{
	return bloodtest_pages_init(pages, size, bloodtest_share(checkup, fraction, size),
				    NUMA_NO_NODE, &checkup->budget);
}

#endif /* _BLOODTEST_CHECKUP_H */
