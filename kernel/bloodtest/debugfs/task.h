/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_TASK_H
#define _BLOODTEST_TASK_H

#include <linux/sched.h>

#include "../fields.h"

/*
 * A record's status. The format also has 1, for counters that could not be read;
 * that takes no lock that can fail, so it never occurs.
 */
#define BLOODTEST_PROCESS_INSERT	2	/* alive at the start */
#define BLOODTEST_PROCESS_PULLOUT	4	/* alive at the end */
#define BLOODTEST_PROCESS_EXIT		8	/* exited in between */

struct bloodtest_task_record {
	u8 status;
	pid_t pid;
	char comm[TASK_COMM_LEN];
	u64 utime;
	u64 stime;
#ifdef CONFIG_TASK_IO_ACCOUNTING
	u64 read_bytes;
	u64 write_bytes;
	u64 cancelled_write_bytes;
#endif
};

#ifdef CONFIG_TASK_IO_ACCOUNTING
#define BLOODTEST_TASK_IO_FIELDS						\
	BLOODTEST_FIELD_BYTES(struct bloodtest_task_record, read_bytes),	\
	BLOODTEST_FIELD_BYTES(struct bloodtest_task_record, write_bytes),	\
	BLOODTEST_FIELD_BYTES(struct bloodtest_task_record, cancelled_write_bytes),

static inline void bloodtest_task_set_io(struct bloodtest_task_record *record,
					 const struct task_io_accounting *io)
{
	record->read_bytes = io->read_bytes;
	record->write_bytes = io->write_bytes;
	record->cancelled_write_bytes = io->cancelled_write_bytes;
}
#else
#define BLOODTEST_TASK_IO_FIELDS

static inline void bloodtest_task_set_io(struct bloodtest_task_record *record,
					 const struct task_io_accounting *io)
{
}
#endif

extern const struct bloodtest_layout bloodtest_task_layout;

#endif /* _BLOODTEST_TASK_H */
