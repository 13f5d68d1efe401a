/* SPDX-License-Identifier: GPL-2.0 */
/* From a thread that waits to the first thing that is not itself waiting for another. */
#ifndef BLOODTEST_CHAIN_H
#define BLOODTEST_CHAIN_H

#include "model/accounts/accounts.h"
#include "model/waits/waits.h"

#define MAX_LINKS	16

struct chain {
	/*
	 * Each waits for the next. A link is a thread's sleep at the end if that has
	 * lasted; else what it did most in the window, with its waker as the holder.
	 */
	struct wait *links;
	size_t count;
	bool cut;			/* it goes on past MAX_LINKS */
	bool deadlock;			/* the last waits for links[loop], and all that is exact */
	size_t loop;
};

/* The link for a thread; or, if @tid is 0, for the thread that says most about a process. */
struct wait link_of(const struct checkup *checkup, u32 pid, u32 tid);
/* "NAME[PID]", or "NAME[PID/TID]" */
const char *link_name(const struct checkup *checkup, const struct wait *link);
struct chain chain_from(const struct checkup *checkup, struct wait first);
/* The same, with the thread that waited longest to be woken by @first before it. */
struct chain chain_through(const struct checkup *checkup, struct wait first);

static inline const struct wait *chain_end(const struct chain *chain)
{
	return &chain->links[chain->count - 1];
}

#endif
