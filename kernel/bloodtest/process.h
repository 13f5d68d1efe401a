/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_PROCESS_H
#define _BLOODTEST_PROCESS_H

#include "checkup.h"

/* For the thread collector's last walk, which serves both. */
void bloodtest_reserve_processes(struct bloodtest_checkup *checkup, unsigned int processes);
void bloodtest_visit_process(struct bloodtest_checkup *checkup, struct task_struct *leader,
			     u32 pid, bool active);

struct task_struct *bloodtest_lock_mm_owner(struct task_struct *leader);

#endif /* _BLOODTEST_PROCESS_H */
