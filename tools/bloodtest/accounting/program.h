/* SPDX-License-Identifier: GPL-2.0 */
/* A name for a process that means the same in the next checkup, and on the next machine. */
#ifndef BLOODTEST_PROGRAM_H
#define BLOODTEST_PROGRAM_H

#include "accounting/accounts.h"

/* Kernel threads lose their numbers: each "kworker/3:1-events" is "[kworker]". */
static inline const char *program_of(struct arena *arena, const struct process *process)
{
	const char *name = process->name;

	if (!(process->flags & BLOODTEST_TASK_KERNEL))
		return name;
	return arena_printf(arena, "[%.*s]", (int)strcspn(name, "/"), name);
}

#endif
