// SPDX-License-Identifier: GPL-2.0
/*
 * The sleeps that end in the window. Each CPU adds up those that end on it, in a
 * hash table of its own, so a thread that wakes often takes no more memory.
 */
#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/sched/clock.h>

#include "waits.h"

#define BUCKET_BITS	9
/* Entries that a CPU has room for; a broadcast wakes many threads before a refill. */
#define RESERVE		192
#define RETRY_NS	(10 * NSEC_PER_MSEC)
/* After so many entries, objects and wakers are left out, which keeps the chains short. */
#define MANY_ENTRIES	8192
/* A CPU unwinds this many stacks, and one more for each period. That costs it about 1%. */
#define STACK_BURST	64
#define STACK_PERIOD_NS	(256 * NSEC_PER_USEC)

/* While it is in the table, record.stack is the hash of @stack, or 0 if it has none. */
struct bloodtest_sleep_entry {
	struct bloodtest_sleep_record record;
	struct bloodtest_sleep_entry *next;
	struct bloodtest_wait_stack stack[];
};

#define STACK_ENTRIES \
	DIV_ROUND_UP(sizeof(struct bloodtest_wait_stack), sizeof(struct bloodtest_sleep_entry))

static const struct bloodtest_field sleep_fields[] = {
	BLOODTEST_FIELD_NS(struct bloodtest_sleep_record, start_ns),
	BLOODTEST_FIELD(struct bloodtest_sleep_record, u64, object),
	BLOODTEST_FIELD_NS(struct bloodtest_sleep_record, sleep_ns),
	BLOODTEST_FIELD(struct bloodtest_sleep_record, u32, tid),
	BLOODTEST_FIELD(struct bloodtest_sleep_record, u32, pid),
	BLOODTEST_FIELD(struct bloodtest_sleep_record, u32, waker_tid),
	BLOODTEST_FIELD(struct bloodtest_sleep_record, u32, waker_pid),
	BLOODTEST_FIELD(struct bloodtest_sleep_record, u32, count),
	BLOODTEST_FIELD(struct bloodtest_sleep_record, u32, stack),
	BLOODTEST_FIELD(struct bloodtest_sleep_record, u8, kind),
	BLOODTEST_FIELD(struct bloodtest_sleep_record, u8, detail),
	BLOODTEST_FIELD(struct bloodtest_sleep_record, u8, flags),
};

const struct bloodtest_layout bloodtest_sleep_layout =
	BLOODTEST_LAYOUT("sleeps", struct bloodtest_sleep_record, sleep_fields);

/* A page at a time, since interrupts are off. On PREEMPT_RT this runs in a thread. */
static void refill(struct irq_work *work)
{
	struct bloodtest_sleeps *cpu = container_of(work, typeof(*cpu), refill);

	if (bloodtest_pages_reserve(&cpu->entries, bloodtest_pages_room(&cpu->entries) + 1,
				    BLOODTEST_GFP_NOWAIT))
		WRITE_ONCE(cpu->refill_ns, local_clock() + RETRY_NS);
}

static __always_inline bool same_key(const struct bloodtest_sleep_record *a,
				     const struct bloodtest_sleep_record *b)
{
	return a->tid == b->tid && a->start_ns == b->start_ns && a->object == b->object &&
	       a->waker_tid == b->waker_tid && a->stack == b->stack && a->kind == b->kind &&
	       a->detail == b->detail && a->flags == b->flags;
}

static noinline struct bloodtest_sleep_entry *new_entry(struct bloodtest_sleeps *cpu,
							struct bloodtest_sleep_entry **bucket,
							struct bloodtest_sleep_record key,
							const struct bloodtest_wait_stack *stack)
{
	struct bloodtest_sleep_entry *entry;

	entry = bloodtest_pages_append_run(&cpu->entries, stack ? 1 + STACK_ENTRIES : 1);
	if (bloodtest_pages_room(&cpu->entries) < RESERVE &&
	    local_clock() > READ_ONCE(cpu->refill_ns))
		irq_work_queue(&cpu->refill);
	if (!entry)
		return NULL;

	entry->record = key;
	if (stack)
		entry->stack[0] = *stack;
	entry->next = *bucket;
	*bucket = entry;
	return entry;
}

static __always_inline void add(struct bloodtest_sleeps *cpu,
				const struct bloodtest_sleep_record *key,
				const struct bloodtest_wait_stack *stack, u64 ns)
{
	u32 hash = hash_32(key->tid + (key->waker_tid << 16) + key->object + key->stack,
			   BUCKET_BITS);
	struct bloodtest_sleep_entry *entry = cpu->buckets[hash];

	while (entry && !same_key(&entry->record, key))
		entry = entry->next;
	if (unlikely(!entry))
		entry = new_entry(cpu, &cpu->buckets[hash], *key, stack);
	if (unlikely(!entry)) {
		cpu->dropped_ns += ns;
		return;
	}
	entry->record.sleep_ns += ns;
	entry->record.count++;
}

static noinline void add_with_stack(struct bloodtest_sleeps *cpu, struct task_struct *task,
				    struct bloodtest_sleep_record key, u64 ns)
{
	struct bloodtest_wait_stack stack;

	cpu->nr_stacks++;
	bloodtest_wait_unwind(task, &stack);
	key.stack = jhash(stack.frames, stack.nr * sizeof(long), stack.modules_version) | 1;
	add(cpu, &key, &stack, ns);
}

/**
 * bloodtest_sleeps_add - count the part of a sleep that is in the window
 * @waits: a collector that times sleeps
 * @task: which has been woken, and is not yet on a CPU; or was refused a lock
 * @wait: what for
 * @from_ns: when it began, or any time before the window if that was earlier
 * @now: when it ended
 *
 * Context: Under this CPU's probe lock.
 */
void bloodtest_sleeps_add(struct bloodtest_waits *waits, struct task_struct *task,
			  const struct bloodtest_wait *wait, u64 from_ns, u64 now)
{
	struct bloodtest_sleeps *cpu = &waits->cpus[smp_processor_id()];
	struct bloodtest_sleep_record key = {
		.start_ns	= task->start_time,
		.tid		= task->pid,
		.pid		= task->tgid,
		.kind		= wait->kind,
		.detail		= wait->detail,
	};
	u64 end_ns = READ_ONCE(waits->end_ns);
	s64 ns;

	if (unlikely(now > end_ns)) {
		/* The look at the end has found it asleep, and counted that. */
		if (from_ns > end_ns || key.tid <= READ_ONCE(waits->looked))
			return;
		now = end_ns;
	}
	/* Two CPUs' clocks can differ a little. */
	ns = max_t(s64, now - max(from_ns, waits->start_ns), 0);

	if (unlikely(cpu->entries.count >= MANY_ENTRIES)) {
		key.flags = BLOODTEST_WAIT_MERGED;
	} else {
		key.object = waits->may_trace ? wait->object : 0;
		if (wait->detail != BLOODTEST_WAIT_REFUSED) {
			key.waker_tid = task->bloodtest.waker_tid;
			key.waker_pid = task->bloodtest.waker_pid;
			key.flags = task->bloodtest.waker_likely ? BLOODTEST_WAIT_LIKELY : 0;
		}
	}

	if (unlikely(bloodtest_wait_has_stack(wait)) && waits->may_trace && waits->may_unwind &&
	    (s64)(cpu->nr_stacks - STACK_BURST) * STACK_PERIOD_NS < (s64)(now - waits->start_ns))
		add_with_stack(cpu, task, key, ns);
	else
		add(cpu, &key, NULL, ns);
}

/* Returns 0 or -ENOMEM. Call bloodtest_sleeps_free() in either case. */
int bloodtest_sleeps_alloc(struct bloodtest_waits *waits)
{
	struct bloodtest_budget *budget = &waits->checkup->budget;
	/* Most of the share stays free for whichever CPUs turn out to be busy. */
	unsigned long reserve = bloodtest_budget_share(budget, BLOODTEST_SHARE_SLEEP_TABLES) *
				PAGE_SIZE / sizeof(struct bloodtest_sleep_entry) /
				num_online_cpus() / 2;
	int nr;

	waits->cpus = kvcalloc(nr_cpu_ids, sizeof(*waits->cpus), BLOODTEST_GFP);
	if (!waits->cpus)
		return -ENOMEM;

	for_each_possible_cpu(nr) {
		struct bloodtest_sleeps *cpu = &waits->cpus[nr];

		bloodtest_pages_init(&cpu->entries, sizeof(struct bloodtest_sleep_entry),
				     BLOODTEST_MAX_RECORDS, cpu_to_node(nr), budget);
		cpu->entries.share = BLOODTEST_SHARE_SLEEP_TABLES;
		init_irq_work(&cpu->refill, refill);
		cpu->buckets = kcalloc_node(BIT(BUCKET_BITS), sizeof(*cpu->buckets), BLOODTEST_GFP,
					    cpu_to_node(nr));
		if (!cpu->buckets)
			return -ENOMEM;
		if (cpu_online(nr))
			bloodtest_pages_reserve(&cpu->entries, min(reserve, RESERVE),
						BLOODTEST_GFP);
		cond_resched();
	}
	return 0;
}

static void copy_entry(struct bloodtest_waits *waits, const struct bloodtest_sleep_entry *entry,
		       u64 *dropped_ns)
{
	struct bloodtest_sleep_record *record = bloodtest_pages_add(waits->sleeps, BLOODTEST_GFP);

	if (!record) {
		*dropped_ns += entry->record.sleep_ns;
		return;
	}
	/* Not its padding, which came from the stack. */
	memcpy(record, &entry->record, offsetofend(typeof(*record), flags));
	if (record->stack)
		record->stack = bloodtest_wait_add_stack(waits, entry->stack,
							 waits->checkup->start_ns);
}

/* Write the stream, when the probes have stopped. Returns 0 or -EINTR. */
int bloodtest_sleeps_finalize(struct bloodtest_waits *waits, u64 *dropped_ns)
{
	const struct bloodtest_sleep_entry *entry;
	int nr;

	for_each_possible_cpu(nr) {
		struct bloodtest_sleeps *cpu = &waits->cpus[nr];

		*dropped_ns += cpu->dropped_ns;
		atomic_long_add(atomic_long_read(&cpu->entries.dropped), &waits->sleeps->dropped);
		for (unsigned int i = 0; cpu->entries.count && i < BIT(BUCKET_BITS); i++) {
			for (entry = cpu->buckets[i]; entry; entry = entry->next) {
				copy_entry(waits, entry, dropped_ns);
				if (bloodtest_yield())
					return -EINTR;
			}
		}
	}
	return 0;
}

void bloodtest_sleeps_free(struct bloodtest_waits *waits)
{
	int nr;

	if (!waits->cpus)
		return;

	for_each_possible_cpu(nr) {
		struct bloodtest_sleeps *cpu = &waits->cpus[nr];

		if (!cpu->buckets)
			break;
		/* On PREEMPT_RT, even an idle one would cost a grace period. */
		if (irq_work_is_busy(&cpu->refill))
			irq_work_sync(&cpu->refill);
		/* Pairs with the cmpxchg that clears IRQ_WORK_BUSY. */
		smp_acquire__after_ctrl_dep();
		bloodtest_pages_free(&cpu->entries);
		kfree(cpu->buckets);
	}
	kvfree(waits->cpus);
}
