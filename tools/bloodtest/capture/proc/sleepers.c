// SPDX-License-Identifier: GPL-2.0
/* What each thread sleeps for at the end, as far as its state and wchan tell. */
#include <ctype.h>
#include <stdlib.h>

#include "capture/proc/walk.h"
#include "model/waits/waits.h"

static int by_tid(const void *a, const void *b)
{
	return compare_u64((*(const struct proc_task *const *)a)->tid,
			   (*(const struct proc_task *const *)b)->tid);
}

static bool never_ran(const struct proc_task *before, const struct proc_task *task)
{
	return before && before->start_ns == task->start_ns &&
	       before->usage.cpu_ns == task->usage.cpu_ns &&
	       before->usage.voluntary_switches == task->usage.voluntary_switches;
}

static void put_sleeper(struct stream *stream, const struct proc_task *task, u64 age_ns)
{
	/* wchan is "0" for a thread that the caller may not trace. */
	const char *function = *task->function && !isdigit((u8)*task->function) ? task->function :
										   NULL;
	struct asleep_record record = {
		.tid = task->tid, .pid = task->pid, .age_ns = age_ns, .fd = -1,
		.flags = WAIT_AT_LEAST, .function = function,
	};

	if (task->state == 'T' || task->state == 't') {
		record.kind = BLOODTEST_WAIT_SUSPENDED;
		record.detail = task->state == 'T' ? BLOODTEST_WAIT_STOPPED : BLOODTEST_WAIT_TRACED;
	} else if (task->kernel && task->state != 'D') {
		record.kind = BLOODTEST_WAIT_IDLE;
	} else {
		wait_refine(sleeper_of(function), &record.kind, &record.detail);
	}
	memcpy(record.comm, task->name, sizeof(record.comm) - 1);
	stream_put(stream, &record);
}

void proc_put_sleepers(struct container *container, const struct proc_walk *start,
		       const struct proc_walk *end)
{
	const struct proc_task **tasks = xcalloc(end->count, sizeof(*tasks));
	u64 window_ns = container->header.end_ns - container->header.start_ns;
	struct stream *stream = container_add(container, &asleep_layout);
	size_t count = 0;

	for (size_t i = 0; i < end->count; i++)
		if (!strchr("RZX", end->tasks[i].state))
			tasks[count++] = &end->tasks[i];
	sort(tasks, count, sizeof(*tasks), by_tid);
	for (size_t i = 0; i < count; i++) {
		const struct proc_task *before = proc_find(start, tasks[i]->pid, tasks[i]->tid);

		put_sleeper(stream, tasks[i], never_ran(before, tasks[i]) ? window_ns : 0);
	}
	free(tasks);
}
