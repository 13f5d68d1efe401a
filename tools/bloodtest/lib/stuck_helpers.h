/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers that were killed and have not died: this run's, and those of earlier ones. */
#ifndef BLOODTEST_STUCK_HELPERS_H
#define BLOODTEST_STUCK_HELPERS_H

#include "lib/util.h"

#define HELPER_NAME	"bloodtest-probe"
#define NO_KEY		0

/* Counts a child as stuck, in the job of that name and on @key, and tells later runs so. */
void stuck_helper_add(pid_t pid, const char *job, u32 key);
/*
 * Returns whether a process called HELPER_NAME really is one, of this run or of an
 * earlier one. If so, it counts as stuck from now on.
 */
bool stuck_helper_adopt(pid_t pid);

void stuck_helpers_forget_dead(void);
/* Whether one more may be risked for @job. */
bool stuck_helpers_have_room(const char *job);
bool stuck_helper_on(const char *job, u32 key);

#endif
