/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_WAITS_H
#define _BLOODTEST_WAITS_H

#include <linux/irq_work.h>
#include <linux/sched.h>

#include "../checkup.h"

#define BLOODTEST_WAIT_FRAMES	22

/**
 * struct bloodtest_wait - what a thread sleeps for
 * @object:	an inode number, a futex's address, or 0
 * @fd:		the descriptor in its system call, or -1
 * @kind:	an enum bloodtest_wait_kind
 * @detail:	an enum bloodtest_wait_detail
 */
struct bloodtest_wait {
	u64 object;
	s32 fd;
	u8 kind;
	u8 detail;
};

struct bloodtest_wait_stack {
	unsigned long modules_version;
	unsigned int nr;
	unsigned long frames[BLOODTEST_WAIT_FRAMES];
};

/* The sleeps of one thread that have the same kind, object, waker and stack. */
struct bloodtest_sleep_record {
	aligned_u64 start_ns;
	u64 object;
	u64 sleep_ns;
	u32 tid;
	u32 pid;
	u32 waker_tid;
	u32 waker_pid;
	u32 count;
	u32 stack;
	u8 kind;
	u8 detail;
	u8 flags;
};

/**
 * struct bloodtest_sleeps - the sleeps that ended on one CPU
 * @entries:	each is in one of @buckets
 * @buckets:	a hash table
 * @nr_stacks:	how many have been unwound
 * @dropped_ns:	the time of the sleeps that found no room
 * @refill:	grows @entries, which a probe cannot do under the runqueue's lock
 * @refill_ns:	after a failure, when to try that again
 *
 * That CPU's probe lock guards all but @refill and @refill_ns.
 */
struct bloodtest_sleeps {
	struct bloodtest_pages entries;
	struct bloodtest_sleep_entry **buckets;
	u64 nr_stacks;
	u64 dropped_ns;
	struct irq_work refill;
	u64 refill_ns;
} ____cacheline_aligned_in_smp;

/**
 * struct bloodtest_waits - the collector; its times are by local_clock()
 * @checkup:	whose it is
 * @cpus:	indexed by CPU, or NULL if sleeps are not timed
 * @start_ns:	of the window
 * @end_ns:	likewise; U64_MAX until then
 * @looked:	the last tid that the look at the end has pinned
 * @slot:	its bit among the probes' listeners
 * @holds_probes: it counts as a user of the probes
 * @listening:	the probes reach it
 * @may_trace:	the owner may trace any task
 * @may_unwind:	the owner may see kernel stacks
 * @look:	the memory for the look at the end
 * @status:	the one record of the stream "waits"
 * @sleeps:	this and the rest are the streams of these names
 * @asleep:	see above
 * @wait_stacks: see above
 */
struct bloodtest_waits {
	struct bloodtest_checkup *checkup;
	struct bloodtest_sleeps *cpus;
	u64 start_ns;
	u64 end_ns;
	u32 looked;
	unsigned int slot;
	bool holds_probes;
	bool listening;
	bool may_trace;
	bool may_unwind;
	void *look;
	struct bloodtest_waits_record *status;
	struct bloodtest_pages *sleeps;
	struct bloodtest_pages *asleep;
	struct bloodtest_pages *wait_stacks;
};

/* classify.c */
void bloodtest_classify(struct task_struct *task, unsigned int state, struct bloodtest_wait *wait);
bool bloodtest_is_sending(void);

/* For the other kinds, the stack says no more than the kind does. */
static inline bool bloodtest_wait_has_stack(const struct bloodtest_wait *wait)
{
	return BIT(wait->kind) & (BIT(BLOODTEST_WAIT_OTHER) | BIT(BLOODTEST_WAIT_DISK) |
				  BIT(BLOODTEST_WAIT_MEMORY) | BIT(BLOODTEST_WAIT_KERNEL_LOCK));
}

/* probes.c */
int bloodtest_probes_get(void);
void bloodtest_probes_put(void);
bool bloodtest_probes_listen(struct bloodtest_waits *waits);
void bloodtest_probes_stop(struct bloodtest_waits *waits);

/* sleeps.c */
extern const struct bloodtest_layout bloodtest_sleep_layout;
int bloodtest_sleeps_alloc(struct bloodtest_waits *waits);
void bloodtest_sleeps_add(struct bloodtest_waits *waits, struct task_struct *task,
			  const struct bloodtest_wait *wait, u64 from_ns, u64 now);
int bloodtest_sleeps_finalize(struct bloodtest_waits *waits, u64 *dropped_ns);
void bloodtest_sleeps_free(struct bloodtest_waits *waits);

/* asleep.c */
extern const struct bloodtest_layout bloodtest_asleep_layout;
void *bloodtest_look_alloc(void);
int bloodtest_look_at_sleepers(struct bloodtest_waits *waits);

/* waits.c */
void bloodtest_wait_unwind(struct task_struct *task, struct bloodtest_wait_stack *stack);
u32 bloodtest_wait_add_stack(struct bloodtest_waits *waits,
			     const struct bloodtest_wait_stack *stack, u64 seen_ns);

#endif /* _BLOODTEST_WAITS_H */
