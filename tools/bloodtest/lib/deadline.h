/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tool never blocks on the machine. A call that can block is made in a
 * child process, which holds none of the tool's descriptors and is abandoned
 * when its time is up. A thread would not do: one in uninterruptible sleep
 * keeps its process from ending. A child costs a fork, so batch the work, and
 * keep it out of the window.
 */
#ifndef BLOODTEST_DEADLINE_H
#define BLOODTEST_DEADLINE_H

#include "lib/util.h"

struct deadline_job {
	/* A literal. While several children of one name are stuck, no more are made. */
	const char *name;
	size_t count;			/* items */
	u64 item_ns;			/* for each; then a new child goes on with the next */
	u64 total_ns;			/* for all */
	void *context;
	/* In the child, which has a copy of our memory: adds its answer to @answer. */
	void (*work)(void *context, size_t item, struct buffer *answer);
	/* In the tool, in order, for each item done in time. @answer is aligned; a NUL follows. */
	void (*done)(void *context, size_t item, const void *answer, size_t size);
};

/* Returns how many items were not done: they were late, or crashed the child. */
size_t deadline_run(const struct deadline_job *job);

#endif
