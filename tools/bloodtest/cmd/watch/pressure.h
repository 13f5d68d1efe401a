/* SPDX-License-Identifier: GPL-2.0 */
/* PSI triggers: the kernel wakes us when tasks stall for CPU, memory or I/O. */
#ifndef BLOODTEST_PRESSURE_H
#define BLOODTEST_PRESSURE_H

#include <poll.h>

#include "lib/util.h"

/* A zeroed struct has no triggers, and is good for waiting. */
struct triggers {
	struct pollfd fds[3];
	size_t count;
};

/* For stalls in @percent of the time, in @cgroup or (NULL) anywhere. 0 or fail(). */
int triggers_open(struct triggers *triggers, const char *cgroup, unsigned int percent);
void triggers_close(struct triggers *triggers);
/* Until one fires, @deadline comes or a stop is requested. 0 or fail(). */
int triggers_wait(struct triggers *triggers, u64 deadline);

#endif
