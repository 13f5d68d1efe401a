// SPDX-License-Identifier: GPL-2.0
/* Where each thread that is in uninterruptible sleep at the end is waiting. */
#include <linux/modules_update.h>
#include <linux/ptrace.h>
#include <linux/sched/task.h>
#include <linux/stacktrace.h>
#include <linux/timekeeping.h>
#include <linux/wait.h>

#include "symbols.h"
#include "thread.h"

#define MAX_FRAMES	32

struct stuck_record {
	aligned_u64 process_start_ns;
	u32 tid;
	u32 pid;
	u16 nr_kernel;
	u8 ran;
	u8 denied;
	char comm[TASK_COMM_LEN];
	u32 frames[MAX_FRAMES];
};

static const struct bloodtest_field stuck_fields[] = {
	BLOODTEST_FIELD_NS(struct stuck_record, process_start_ns),
	BLOODTEST_FIELD(struct stuck_record, u32, tid),
	BLOODTEST_FIELD(struct stuck_record, u32, pid),
	BLOODTEST_FIELD(struct stuck_record, u16, nr_kernel),
	BLOODTEST_FIELD(struct stuck_record, u8, ran),
	BLOODTEST_FIELD(struct stuck_record, u8, denied),
	BLOODTEST_FIELD_CHARS(struct stuck_record, comm),
	BLOODTEST_FIELD_ARRAY(struct stuck_record, u32, frames),
};

static const struct bloodtest_layout stuck_layout =
	BLOODTEST_LAYOUT("stuck", struct stuck_record, stuck_fields);

struct stuck_state {
	struct bloodtest_pages *records;
};

struct stack {
	bool allowed;
	unsigned int nr;
	unsigned long frames[MAX_FRAMES];
};

/* Under task_call_func(), which keeps a sleeper from waking. Returns whether it is in D. */
static int read_stack(struct task_struct *task, void *data)
{
	struct stack *stack = data;

	/* One that is on a CPU can change its state at any time. */
	if (task_curr(task) || data_race(task_state_to_char(task)) != 'D')
		return false;

	if (stack->allowed)
		stack->nr = stack_trace_save_tsk(task, stack->frames, MAX_FRAMES, 0);
	return true;
}

/* As for /proc/PID/stack, but the caller did not ask for this task, so do not audit. */
static bool may_read_stack(struct task_struct *task)
{
	return ptrace_may_access(task, PTRACE_MODE_ATTACH_FSCREDS | PTRACE_MODE_NOAUDIT);
}

static void add_stuck(struct bloodtest_checkup *checkup, struct stuck_state *state,
		      const struct bloodtest_thread_record *thread, struct task_struct *task)
{
	unsigned long version = modules_update_version(), callee = 0;
	struct stack stack = { .allowed = may_read_stack(task) };
	struct stuck_record *record;
	u64 now = ktime_get_ns();

	if (!task_call_func(task, read_stack, &stack))
		return;

	record = bloodtest_pages_add(state->records, BLOODTEST_GFP);
	if (!record)
		return;

	record->tid = thread->tid;
	record->pid = thread->pid;
	record->process_start_ns = thread->process_start_ns;
	record->ran = bloodtest_thread_has_run(checkup, task);
	memcpy(record->comm, thread->comm, sizeof(record->comm));
	/* Again, for an exec in between: /proc waits for exec_update_lock, and we do not. */
	record->denied = !stack.allowed || !may_read_stack(task);
	record->nr_kernel = record->denied ? 0 : stack.nr;
	for (unsigned int i = 0; i < record->nr_kernel; i++) {
		unsigned long address = bloodtest_caller_address(stack.frames[i], callee);

		callee = stack.frames[i];
		record->frames[i] = bloodtest_symbol(checkup, address, now, version);
	}
}

static int stuck_finalize(struct bloodtest_checkup *checkup, void *data)
{
	const struct bloodtest_thread_record *thread;

	bloodtest_for_each_record(thread,
				  bloodtest_find_stream(checkup, &bloodtest_thread_layout, -1)) {
		struct task_struct *task;

		task = thread->state == 'D' ? bloodtest_get_thread(thread) : NULL;
		if (task) {
			add_stuck(checkup, data, thread, task);
			put_task_struct(task);
		}
		if (bloodtest_yield())
			return -EINTR;
	}
	return 0;
}

static int stuck_prepare(struct bloodtest_checkup *checkup, void *data,
			 const struct bloodtest_config *config)
{
	struct stuck_state *state = data;

	state->records = bloodtest_add_stream(checkup, &stuck_layout, BLOODTEST_SHARE_ANY, false);
	return PTR_ERR_OR_ZERO(state->records);
}

const struct bloodtest_collector bloodtest_stuck_collector = {
	.needs		= BLOODTEST_COLLECT(thread) | BLOODTEST_COLLECT(symbols),
	.size		= sizeof(struct stuck_state),
	.prepare	= stuck_prepare,
	.finalize	= stuck_finalize,
};
