// SPDX-License-Identifier: GPL-2.0
/* Where each thread that is in uninterruptible sleep at the end is waiting. */
#include <linux/modules_update.h>
#include <linux/sched/task.h>
#include <linux/stacktrace.h>
#include <linux/timekeeping.h>

#include "symbols.h"
#include "thread.h"

#define MAX_FRAMES	32

struct stuck_record {
	aligned_u64 process_start_ns;
	u32 tid;
	u32 pid;
	u16 nr_kernel;
	u8 ran;
	char comm[TASK_COMM_LEN];
	u32 frames[MAX_FRAMES];
};

static const struct bloodtest_field stuck_fields[] = {
	BLOODTEST_FIELD_NS(struct stuck_record, process_start_ns),
	BLOODTEST_FIELD(struct stuck_record, u32, tid),
	BLOODTEST_FIELD(struct stuck_record, u32, pid),
	BLOODTEST_FIELD(struct stuck_record, u16, nr_kernel),
	BLOODTEST_FIELD(struct stuck_record, u8, ran),
	BLOODTEST_FIELD_CHARS(struct stuck_record, comm),
	BLOODTEST_FIELD_ARRAY(struct stuck_record, u32, frames),
};

static const struct bloodtest_layout stuck_layout =
	BLOODTEST_LAYOUT("stuck", struct stuck_record, stuck_fields);

struct stuck_state {
	struct bloodtest_pages *records;
};

/* Nothing stops the thread, so a stack counts only if it slept throughout. */
static bool read_stack(struct task_struct *task, unsigned long *frames, unsigned int *nr)
{
	unsigned long switches = READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);

	/* If it wakes after this, its switches tell. */
	if (task_curr(task) || data_race(task_state_to_char(task)) != 'D')
		return false;

	*nr = stack_trace_save_tsk(task, frames, MAX_FRAMES, 0);
	return !task_curr(task) && switches == READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

static void add_stuck(struct bloodtest_checkup *checkup, struct stuck_state *state,
		      const struct bloodtest_thread_record *thread)
{
	struct task_struct *task = bloodtest_get_thread(thread);
	unsigned long version = modules_update_version();
	unsigned long frames[MAX_FRAMES];
	struct stuck_record *record;
	u64 now = ktime_get_ns();
	unsigned int nr;
	bool asleep;

	if (!task)
		return;

	asleep = read_stack(task, frames, &nr);
	put_task_struct(task);
	record = asleep ? bloodtest_pages_add(state->records, BLOODTEST_GFP) : NULL;
	if (!record)
		return;

	record->tid = thread->tid;
	record->pid = thread->pid;
	record->process_start_ns = thread->process_start_ns;
	record->ran = thread->counters[BLOODTEST_CPU_NS] ||
		      thread->counters[BLOODTEST_VOLUNTARY_SWITCHES] ||
		      thread->flags & BLOODTEST_TASK_NO_BASELINE;
	memcpy(record->comm, thread->comm, sizeof(record->comm));
	record->nr_kernel = nr;
	for (unsigned int i = 0; i < nr; i++)
		record->frames[i] = bloodtest_symbol(checkup, frames[i] - 1, now, version);
}

static int stuck_finalize(struct bloodtest_checkup *checkup, void *data)
{
	const struct bloodtest_thread_record *thread;

	bloodtest_for_each_record(thread,
				  bloodtest_find_stream(checkup, &bloodtest_thread_layout, -1)) {
		if (thread->state == 'D')
			add_stuck(checkup, data, thread);
		if (bloodtest_yield())
			return -EINTR;
	}
	return 0;
}

static int stuck_prepare(struct bloodtest_checkup *checkup, void *data,
			 const struct bloodtest_config *config)
{
	struct stuck_state *state = data;

	state->records = bloodtest_add_stream(checkup, &stuck_layout, -1, BLOODTEST_MAX_RECORDS, 0);
	return PTR_ERR_OR_ZERO(state->records);
}

const struct bloodtest_collector bloodtest_stuck_collector = {
	.needs		= BLOODTEST_COLLECT(thread) | BLOODTEST_COLLECT(symbols),
	.size		= sizeof(struct stuck_state),
	.prepare	= stuck_prepare,
	.finalize		= stuck_finalize,
};
