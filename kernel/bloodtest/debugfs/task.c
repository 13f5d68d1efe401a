// SPDX-License-Identifier: GPL-2.0
/*
 * The directory task/: each process's totals since it began, as /proc would give
 * them, at the start of the window, at its end, and when it exits in between.
 */
#include <linux/sched/cputime.h>
#include <linux/seq_file.h>
#include <linux/task_io_accounting_ops.h>

#include "../walk.h"
#include "debugfs.h"
#include "task.h"

static const struct bloodtest_field task_fields[] = {
	BLOODTEST_FIELD(struct bloodtest_task_record, u8, status),
	BLOODTEST_FIELD(struct bloodtest_task_record, pid_t, pid),
	BLOODTEST_FIELD_CHARS(struct bloodtest_task_record, comm),
	BLOODTEST_FIELD_NS(struct bloodtest_task_record, utime),
	BLOODTEST_FIELD_NS(struct bloodtest_task_record, stime),
	BLOODTEST_TASK_IO_FIELDS
};

/* The fields from here on are all u64, and go on a line of their own as text. */
#define FIRST_IO_FIELD	5

const struct bloodtest_layout bloodtest_task_layout =
	BLOODTEST_LAYOUT("tasks", struct bloodtest_task_record, task_fields);

struct task_state {
	struct bloodtest_checkup *checkup;
	struct bloodtest_pages *records;	/* under the checkup's lock */
	u8 walk_status;
};

static void show(struct seq_file *m, struct bloodtest_checkup *checkup, const void *data)
{
	const struct bloodtest_task_record *record = data;

	seq_puts(m, "comm:");
	bloodtest_show_name(m, record->comm, sizeof(record->comm));
	seq_printf(m, " pid:%d\nstatus:PROCESS_%s\nutime:%llu stime:%llu\n", record->pid,
		   record->status == BLOODTEST_PROCESS_INSERT ? "INSERT" :
		   record->status == BLOODTEST_PROCESS_PULLOUT ? "PULLOUT" : "EXIT",
		   record->utime, record->stime);

	for (unsigned int i = FIRST_IO_FIELD; i < ARRAY_SIZE(task_fields); i++)
		seq_printf(m, "%s:%llu%c", task_fields[i].name,
			   *(const u64 *)((const void *)record + task_fields[i].offset),
			   i + 1 < ARRAY_SIZE(task_fields) ? ' ' : '\n');
	seq_putc(m, '\n');
}

static void add_up_io(struct signal_struct *signal, struct task_io_accounting *io)
{
	struct task_struct *thread;

	/* The caller tries again if this changes. */
	*io = data_race(signal->ioac);
	__for_each_thread(signal, thread) {
		/* No lock keeps a running thread from adding to its own counters. */
		struct task_io_accounting own = data_race(thread->ioac);

		task_io_accounting_add(io, &own);
	}
}

/* stats_lock keeps a thread that is folded into the totals from counting twice. */
static void sum_io(struct task_struct *task, struct task_io_accounting *io)
{
	struct signal_struct *signal = task->signal;
	unsigned int seq = read_seqbegin(&signal->stats_lock);
	unsigned long flags;

	add_up_io(signal, io);
	if (!read_seqretry(&signal->stats_lock, seq))
		return;

	read_seqlock_excl_irqsave(&signal->stats_lock, flags);
	add_up_io(signal, io);
	read_sequnlock_excl_irqrestore(&signal->stats_lock, flags);
}

/* Under RCU. */
static void record_process(struct task_state *state, struct task_struct *task, u8 status)
{
	struct bloodtest_task_record *record;
	struct task_io_accounting io;
	u64 utime, stime;

	thread_group_cputime_adjusted(task, &utime, &stime);
	sum_io(task, &io);

	spin_lock(&state->checkup->lock);
	record = state->checkup->hooks_off ? NULL : bloodtest_pages_append(state->records);
	if (record) {
		record->status = status;
		record->pid = task->tgid;
		bloodtest_copy_comm(record->comm, READ_ONCE(task->group_leader));
		record->utime = utime;
		record->stime = stime;
		bloodtest_task_set_io(record, &io);
	}
	spin_unlock(&state->checkup->lock);
}

static void visit(struct task_struct *task, u32 tid, void *data)
{
	struct task_state *state = data;

	if (tid == task->tgid && atomic_read(&task->signal->live))
		record_process(state, task, state->walk_status);
}

static int walk_processes(struct task_state *state, u8 status)
{
	state->walk_status = status;
	/* One at a time: each visit loops over all of a process's threads. */
	return bloodtest_walk(1, NULL, visit, state);
}

static int task_prepare(struct bloodtest_checkup *checkup, void *data,
			const struct bloodtest_config *config)
{
	const u32 *rec_max = config->settings[BLOODTEST_ID_task];
	struct task_state *state = data;

	state->checkup = checkup;
	state->records = __bloodtest_add_stream(checkup, &bloodtest_task_layout, -1,
						BLOODTEST_SHARE_ANY, *rec_max, *rec_max);
	return PTR_ERR_OR_ZERO(state->records);
}

static int task_start(struct bloodtest_checkup *checkup, void *data)
{
	return walk_processes(data, BLOODTEST_PROCESS_INSERT);
}

static bool task_hook(struct bloodtest_checkup *checkup, void *data,
		      struct bloodtest_hook_call *call)
{
	return call->hook == BLOODTEST_HOOK_PROCESS_EXIT;
}

/* Slow, because it loops over the threads that are not released yet. */
static void task_slow_hook(struct bloodtest_checkup *checkup, void *data)
{
	guard(rcu)();
	record_process(data, current, BLOODTEST_PROCESS_EXIT);
}

static int task_stop(struct bloodtest_checkup *checkup, void *data)
{
	return walk_processes(data, BLOODTEST_PROCESS_PULLOUT);
}

const struct bloodtest_collector bloodtest_task_collector = {
	.size		= sizeof(struct task_state),
	.prepare	= task_prepare,
	.start		= task_start,
	.hook		= task_hook,
	.slow_hook	= task_slow_hook,
	.stop		= task_stop,
};

static void configure(struct bloodtest_config *config, const u32 *rec_max)
{
	config->collect |= BLOODTEST_COLLECT(task);
	config->settings[BLOODTEST_ID_task] = rec_max;
}

struct bloodtest_recorder bloodtest_task_recorder = {
	.name		= "task",
	.layout		= &bloodtest_task_layout,
	.show		= show,
	.configure	= configure,
	.rec_max	= 1000,
};
