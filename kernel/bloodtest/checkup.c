// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a checkup.
 *
 * A front end creates one, starts it, lets time pass and finishes it. All of
 * that runs in the calling task and is charged to it. This file knows neither
 * the front ends nor what the collectors do.
 *
 * BloodTest grows from Hui Zhu's RFC of 2017.
 */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>
#include <linux/topology.h>

#include "checkup.h"

static const struct bloodtest_collector * const collectors[] = {
#define COLLECTOR(name, built)	PTR_IF(built, &bloodtest_##name##_collector),
#include "collectors.h"
#undef COLLECTOR
};

/* Guards writes to slots[] and bloodtest_running, which hooks read without it. */
static DEFINE_SPINLOCK(slots_lock);
static struct bloodtest_checkup *slots[BLOODTEST_NR_SLOTS] __read_mostly;
unsigned long bloodtest_running __read_mostly;

/* A checkup that is found in slots[] under one of these stays until it is dropped. */
DEFINE_PER_CPU(spinlock_t, bloodtest_hook_lock) = __SPIN_LOCK_UNLOCKED(bloodtest_hook_lock);

#define for_each_collector(checkup, id) \
	for_each_set_bit(id, &(checkup)->collect, BLOODTEST_NR_COLLECTORS)

/* Call one operation of each collector, up to the first error. */
#define call_collectors(checkup, op) ({					\
	int __err = 0, __id;						\
									\
	for_each_collector(checkup, __id)				\
		if (!__err && (checkup)->state[__id] && collectors[__id]->op) \
			__err = collectors[__id]->op(checkup, (checkup)->state[__id]); \
	__err;								\
})

/* Between the steps of a long job. Returns -EINTR if the caller was killed. */
int bloodtest_yield(void)
{
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

struct workqueue_struct *bloodtest_workqueue(void)
{
	return system_unbound_wq;
}

/**
 * __bloodtest_add_stream - give the result another stream, from a prepare()
 * @checkup: which owns and frees it
 * @layout: of its records
 * @cpu: whose records they are, and on whose node they should lie; or -1
 * @share: of the budget
 * @max_records: the most that it may hold
 * @reserve: records to allocate now, if the limits leave room for them
 *
 * Return: the stream's buffer, or an ERR_PTR().
 */
struct bloodtest_pages *__bloodtest_add_stream(struct bloodtest_checkup *checkup,
					       const struct bloodtest_layout *layout, int cpu,
					       enum bloodtest_share share, u64 max_records,
					       unsigned long reserve)
{
	int node = cpu < 0 ? NUMA_NO_NODE : cpu_to_node(cpu);
	struct bloodtest_stream *stream;
	int err;

	stream = kzalloc_node(sizeof(*stream), BLOODTEST_GFP, node);
	if (!stream)
		return ERR_PTR(-ENOMEM);

	stream->layout = layout;
	stream->cpu = cpu;
	list_add_tail(&stream->node, &checkup->streams);
	err = bloodtest_pages_init(&stream->pages, layout->size, max_records, node,
				   &checkup->budget);
	if (err)
		return ERR_PTR(err);

	stream->pages.share = share;
	err = bloodtest_pages_reserve(&stream->pages, reserve, BLOODTEST_GFP);
	return err && err != -ENOSPC ? ERR_PTR(err) : &stream->pages;
}

/* The buffer of a stream, or NULL if the checkup has none such. */
struct bloodtest_pages *bloodtest_find_stream(struct bloodtest_checkup *checkup,
					      const struct bloodtest_layout *layout, int cpu)
{
	struct bloodtest_stream *stream;

	list_for_each_entry(stream, &checkup->streams, node)
		if (stream->layout == layout && stream->cpu == cpu)
			return &stream->pages;
	return NULL;
}

static void free_checkup(struct work_struct *work)
{
	struct bloodtest_checkup *checkup = container_of(work, typeof(*checkup), work);
	struct bloodtest_stream *stream, *next;

	/* Collectors first: one may still be growing a stream. */
	for (int id = BLOODTEST_NR_COLLECTORS - 1; id >= 0; id--) {
		if (checkup->state[id] && collectors[id]->release)
			collectors[id]->release(checkup->state[id]);
		kvfree(checkup->state[id]);
	}
	list_for_each_entry_safe(stream, next, &checkup->streams, node) {
		bloodtest_pages_free(&stream->pages);
		kfree(stream);
	}
	bloodtest_budget_destroy(&checkup->budget);
	kfree(checkup);
}

/* Drop a reference, if @checkup is not NULL. May sleep. */
void bloodtest_put(struct bloodtest_checkup *checkup)
{
	might_sleep();
	if (checkup && refcount_dec_and_test(&checkup->refs))
		free_checkup(&checkup->work);
}

static unsigned long with_needs(unsigned long collect)
{
	for (int id = BLOODTEST_NR_COLLECTORS - 1; id >= 0; id--)
		if (collect & BIT(id) && collectors[id])
			collect |= collectors[id]->needs;
	return collect;
}

static int prepare(struct bloodtest_checkup *checkup, int id,
		   const struct bloodtest_config *config)
{
	const struct bloodtest_collector *collector = collectors[id];

	if (!collector)
		return -EOPNOTSUPP;
	/* What it needs must be prepared already, and so above it in collectors.h. */
	if (WARN_ON_ONCE(collector->needs >> id))
		return -EINVAL;

	checkup->state[id] = kvzalloc(collector->size, BLOODTEST_GFP);
	if (!checkup->state[id])
		return -ENOMEM;
	return collector->prepare(checkup, checkup->state[id], config);
}

/**
 * bloodtest_create - make a checkup that is ready to start
 * @config: what to measure
 *
 * Return: the checkup, for the caller to bloodtest_close(); or an ERR_PTR().
 */
struct bloodtest_checkup *bloodtest_create(const struct bloodtest_config *config)
{
	struct bloodtest_checkup *checkup;
	unsigned int id;

	checkup = kzalloc(sizeof(*checkup), BLOODTEST_GFP);
	if (!checkup)
		return ERR_PTR(-ENOMEM);

	refcount_set(&checkup->refs, 1);
	spin_lock_init(&checkup->lock);
	INIT_LIST_HEAD(&checkup->streams);
	INIT_WORK(&checkup->work, free_checkup);
	bloodtest_budget_init(&checkup->budget, config->memory_limit);

	checkup->collect = with_needs(config->collect);
	for_each_collector(checkup, id) {
		int err = prepare(checkup, id, config);

		if (err) {
			bloodtest_close(checkup);
			return ERR_PTR(err);
		}
	}
	return checkup;
}

static ktime_t boot_offset(void)
{
	return ktime_mono_to_any(0, TK_OFFS_BOOT);
}

static int attach(struct bloodtest_checkup *checkup, unsigned long allowed_slots)
{
	spin_lock(&slots_lock);
	if (!(allowed_slots & ~bloodtest_running)) {
		spin_unlock(&slots_lock);
		return -EBUSY;
	}

	checkup->slot = __ffs(allowed_slots & ~bloodtest_running);
	checkup->phase = BLOODTEST_RUNNING;
	checkup->realtime_ns = ktime_get_real_ns();
	checkup->boot_offset = boot_offset();
	checkup->start_ns = ktime_get_ns();
	/* Pairs with the acquire in call_hooks(). */
	smp_store_release(&slots[checkup->slot], checkup);
	WRITE_ONCE(bloodtest_running, bloodtest_running | BIT(checkup->slot));
	spin_unlock(&slots_lock);
	return 0;
}

static void detach(struct bloodtest_checkup *checkup)
{
	int cpu;

	spin_lock(&slots_lock);
	WRITE_ONCE(bloodtest_running, bloodtest_running & ~BIT(checkup->slot));
	WRITE_ONCE(slots[checkup->slot], NULL);
	spin_unlock(&slots_lock);

	spin_lock(&checkup->lock);
	WRITE_ONCE(checkup->hooks_off, true);
	spin_unlock(&checkup->lock);

	/* Wait for the hooks in progress. They are short, and cannot be starved. */
	for_each_possible_cpu(cpu) {
		spin_lock(per_cpu_ptr(&bloodtest_hook_lock, cpu));
		spin_unlock(per_cpu_ptr(&bloodtest_hook_lock, cpu));
	}
	checkup->phase = BLOODTEST_ABANDONED;
}

/**
 * bloodtest_start - begin the window
 * @checkup: from bloodtest_create()
 * @allowed_slots: the bits in bloodtest_running that it may take
 *
 * Return: 0; -EALREADY; -EBUSY if all those slots are taken, in which case it
 * can be tried again; or -EINTR.
 */
int bloodtest_start(struct bloodtest_checkup *checkup, unsigned long allowed_slots)
{
	int err;

	if (checkup->phase != BLOODTEST_CONFIGURED)
		return -EALREADY;

	err = call_collectors(checkup, before_start) ?: attach(checkup, allowed_slots);
	if (err)
		return err;

	err = call_collectors(checkup, start);
	if (err)
		detach(checkup);
	return err;
}

/**
 * bloodtest_finish - end the window and complete the result
 * @checkup: a running checkup
 *
 * Return: 0; -ENODATA if it was not started; -EALREADY; or -EINTR.
 */
int bloodtest_finish(struct bloodtest_checkup *checkup)
{
	int err;

	if (checkup->phase != BLOODTEST_RUNNING)
		return checkup->phase == BLOODTEST_CONFIGURED ? -ENODATA : -EALREADY;

	err = call_collectors(checkup, before_stop);
	checkup->end_ns = ktime_get_ns();
	if (boot_offset() != checkup->boot_offset)
		checkup->flags |= BLOODTEST_SUSPENDED;
	/* The hooks stay on, or a task that exits ahead of a walk would be lost. */
	if (!err)
		err = call_collectors(checkup, stop);
	detach(checkup);
	if (!err)
		err = call_collectors(checkup, finalize);
	if (err)
		return err;

	if (READ_ONCE(checkup->budget.low_drops))
		checkup->flags |= BLOODTEST_LOW_MEMORY;
	checkup->phase = BLOODTEST_FINISHED;
	return 0;
}

/**
 * bloodtest_close - drop the owner's reference, abandoning a window still open
 * @checkup: in any phase, or NULL
 */
void bloodtest_close(struct bloodtest_checkup *checkup)
{
	if (!checkup)
		return;

	if (checkup->phase == BLOODTEST_RUNNING)
		detach(checkup);
	if (checkup->phase != BLOODTEST_FINISHED)
		call_collectors(checkup, cancel);
	bloodtest_put(checkup);
}

static void call_slow_hooks(struct bloodtest_checkup *checkup, unsigned long wanted)
{
	unsigned int id;

	for_each_set_bit(id, &wanted, BLOODTEST_NR_COLLECTORS)
		collectors[id]->slow_hook(checkup, checkup->state[id]);

	/* Free from a workqueue, not in the exiting task. */
	if (refcount_dec_and_test(&checkup->refs))
		queue_work(bloodtest_workqueue(), &checkup->work);
}

static void call_hooks(unsigned int slot, struct bloodtest_hook_call *call)
{
	struct bloodtest_checkup *checkup;
	unsigned long slow = 0;
	unsigned int id;

	call->cpu = raw_smp_processor_id();
	scoped_guard(spinlock, per_cpu_ptr(&bloodtest_hook_lock, call->cpu)) {
		/* Pairs with the release in attach(). */
		checkup = smp_load_acquire(&slots[slot]);
		if (!checkup)
			return;

		for_each_collector(checkup, id)
			if (collectors[id]->hook &&
			    collectors[id]->hook(checkup, checkup->state[id], call))
				slow |= BIT(id);
		if (slow)
			bloodtest_get(checkup);
	}
	if (slow)
		call_slow_hooks(checkup, slow);
}

long __bloodtest_hook(enum bloodtest_hook hook, long peak_rss)
{
	struct bloodtest_hook_call call = { .hook = hook, .peak_rss = peak_rss };
	unsigned long running = READ_ONCE(bloodtest_running);
	unsigned int slot;

	for_each_set_bit(slot, &running, BLOODTEST_NR_SLOTS)
		call_hooks(slot, &call);
	return call.peak_rss;
}
