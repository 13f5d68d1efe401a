/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_THREAD_H
#define _BLOODTEST_THREAD_H

#include "books.h"

/* The thread collector and those that it calls on */
#define BLOODTEST_COLLECT_ACCOUNTS						\
	(BLOODTEST_COLLECT(thread) | BLOODTEST_COLLECT(process) |		\
	 BLOODTEST_COLLECT(strings) | (IS_ENABLED(CONFIG_CGROUPS) ? BLOODTEST_COLLECT(cgroup) : 0))

struct task_struct *bloodtest_get_thread(const struct bloodtest_thread_record *record);

static inline void bloodtest_read_io(u64 *figures, const struct task_struct *task)
{
#ifdef CONFIG_TASK_IO_ACCOUNTING
	figures[BLOODTEST_READ_BYTES] = READ_ONCE(task->ioac.read_bytes);
	figures[BLOODTEST_WRITE_BYTES] = READ_ONCE(task->ioac.write_bytes);
	figures[BLOODTEST_CANCELLED_WRITE_BYTES] = READ_ONCE(task->ioac.cancelled_write_bytes);
#endif
#ifdef CONFIG_TASK_XACCT
	figures[BLOODTEST_READ_CHARS] = READ_ONCE(task->ioac.rchar);
	figures[BLOODTEST_WRITE_CHARS] = READ_ONCE(task->ioac.wchar);
#endif
}

#endif /* _BLOODTEST_THREAD_H */
