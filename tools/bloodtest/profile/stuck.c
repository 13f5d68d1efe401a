// SPDX-License-Identifier: GPL-2.0
/* The part that asks for the stacks of stuck threads, and groups them. */
#include <errno.h>

#include "events/request.h"
#include "profile/streams.h"
#include "profile/stuck.h"

static const struct member stuck_members[] = {
	MEMBER(struct stuck_record, tid),
	MEMBER(struct stuck_record, pid),
	MEMBER(struct stuck_record, process_start_ns),
	MEMBER_CHARS(struct stuck_record, comm),
	MEMBER(struct stuck_record, ran),
	MEMBER(struct stuck_record, nr_kernel),
	MEMBER_ARRAY(struct stuck_record, frames),
};

const struct layout stuck_layout = LAYOUT("stuck", struct stuck_record, stuck_members);

/* How a thread sleeps, as against why. A "*" stands for any ending. */
static const char sleeping[][24] = {
	"__switch_to*", "__schedule", "schedule", "schedule_timeout*", "schedule_preempt*",
	"schedule_hrtimeout*", "io_schedule*", "wait_for_completion*", "wait_for_common*",
	"__wait_for_common", "__mutex_lock*", "mutex_lock*", "rt_mutex*", "rwsem_down*",
	"down", "down_*", "__down*", "percpu_rwsem_wait", "__percpu_down*", "percpu_down*",
	"bit_wait*", "__wait_on_bit*", "out_of_line_wait_on_*", "folio_wait_bit*", "msleep",
	UNKNOWN_NAME,
};

static int stuck_prepare(struct capture *capture)
{
	if (capture->kernel)
		capture->start.flags |= BLOODTEST_START_STUCK;
	return 0;
}

static int stuck_retry(struct capture *capture, int error)
{
	if (error != EPERM || !(capture->start.flags & BLOODTEST_START_STUCK))
		return 0;
	capture->start.flags &= ~BLOODTEST_START_STUCK;
	return 1;
}

static bool is_sleeping(const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(sleeping); i++) {
		size_t length = strcspn(sleeping[i], "*");

		if (!strncmp(function, sleeping[i], length) &&
		    (sleeping[i][length] || !function[length]))
			return true;
	}
	return false;
}

static const char *waits_in(const struct stuck_thread *thread)
{
	for (u32 i = 0; i < thread->depth; i++)
		if (!is_sleeping(thread->stack[i]))
			return thread->stack[i];
	return thread->depth ? thread->stack[0] : UNKNOWN_NAME;
}

static int compare_stacks(const struct stuck_thread *a, const struct stuck_thread *b)
{
	int order = compare_u64(a->depth, b->depth);

	for (u32 i = 0; !order && i < a->depth; i++)
		if (a->stack[i] != b->stack[i])
			order = strcmp(a->stack[i], b->stack[i]);
	return order;
}

static int by_stack(const void *left, const void *right)
{
	const struct stuck_thread *a = left, *b = right;

	return compare_stacks(a, b) ?: a->ran - b->ran ?: compare_u64(a->pid, b->pid) ?:
	       compare_u64(a->tid, b->tid);
}

static int worst_first(const void *left, const void *right)
{
	const struct stuck_group *a = left, *b = right;

	return compare_u64(b->never_ran, a->never_ran) ?:
	       compare_u64(b->nr_threads, a->nr_threads) ?: compare_stacks(a->threads, b->threads);
}

static void group_threads(struct stuck *stuck, struct arena *arena)
{
	struct stuck_group *group = NULL;

	sort(stuck->threads, stuck->nr_threads, sizeof(*stuck->threads), by_stack);
	stuck->groups = arena_alloc(arena, stuck->nr_threads, sizeof(*stuck->groups));
	for (size_t i = 0; i < stuck->nr_threads; i++) {
		const struct stuck_thread *thread = &stuck->threads[i];

		if (!group || compare_stacks(group->threads, thread)) {
			group = &stuck->groups[stuck->nr_groups++];
			group->threads = thread;
			group->where = waits_in(thread);
		}
		group->nr_threads++;
		group->never_ran += !thread->ran;
	}
	sort(stuck->groups, stuck->nr_groups, sizeof(*stuck->groups), worst_first);
}

static void load_threads(struct checkup *checkup, struct stuck *stuck,
			 const struct stuck_record *records, size_t count)
{
	const struct kernel_symbol *symbols;
	size_t nr_symbols = 0;

	symbols = container_load(checkup->container, &kernel_symbol_layout, &nr_symbols);
	stuck->threads = arena_alloc(checkup->arena, count, sizeof(*stuck->threads));
	for (const struct stuck_record *record = records; count--; record++) {
		const struct process *process = find_process(checkup->accounts, record->pid,
							     record->process_start_ns);
		struct stuck_thread *thread = &stuck->threads[stuck->nr_threads];

		if (checkup->accounts->scoped && !(process && process->in_scope))
			continue;
		stuck->nr_threads++;
		thread->pid = record->pid;
		thread->tid = record->tid;
		thread->process_start_ns = record->process_start_ns;
		thread->comm = record->comm;
		thread->ran = record->ran;
		thread->depth = min(record->nr_kernel, STUCK_MAX_DEPTH);
		for (u32 i = 0; i < thread->depth; i++) {
			u64 index = record->frames[i];

			thread->stack[i] = index < nr_symbols && symbols[index].name ?
					   symbols[index].name : UNKNOWN_NAME;
		}
	}
}

static int stuck_load(struct checkup *checkup)
{
	struct stuck *stuck = arena_alloc(checkup->arena, 1, sizeof(*stuck));
	const struct stuck_record *records;
	size_t count = 0;

	checkup_model(checkup, &stuck_part) = stuck;
	records = container_load(checkup->container, &stuck_layout, &count);
	if (!records)
		stuck->missing = checkup->from_proc ? NEEDS_DEVICE : "it needs CAP_SYS_ADMIN";
	else if (!all_recorded(checkup->container, &stuck_layout))
		stuck->missing = "not recorded";
	if (stuck->missing)
		return 0;

	stuck->lost = container_lost(checkup->container, stuck_layout.name);
	if (count)
		load_threads(checkup, stuck, records, count);
	group_threads(stuck, checkup->arena);
	return 0;
}

const struct stuck *stuck_of(const struct checkup *checkup)
{
	return checkup_model(checkup, &stuck_part);
}

DEFINE_PART(stuck_part) = {
	.order = ORDER_STUCK,
	.name = "stuck",
	.prepare = stuck_prepare,
	.retry = stuck_retry,
	.load = stuck_load,
	.json = stuck_json,
};
