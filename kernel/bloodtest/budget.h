/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_BUDGET_H
#define _BLOODTEST_BUDGET_H

#include <linux/atomic.h>
#include <linux/types.h>

struct mem_cgroup;

/* The kinds of record whose part of the budget is capped; see budget.c. */
enum bloodtest_share {
	BLOODTEST_SHARE_BASELINES,
	BLOODTEST_SHARE_THREAD_EXITS,
	BLOODTEST_SHARE_THREAD_ENDS,
	BLOODTEST_SHARE_PROCESS_EXITS,
	BLOODTEST_SHARE_CGROUPS,
	BLOODTEST_SHARE_STRINGS,
	BLOODTEST_SHARE_SYMBOLS,
	BLOODTEST_SHARE_SAMPLES,
	BLOODTEST_SHARE_MAPS,
	BLOODTEST_NR_SHARES
};

/**
 * struct bloodtest_budget - the memory that a checkup's buffers may take
 * @limit:	in bytes
 * @pages_left:	before the limit is reached
 * @memcg:	pays for the pages, whichever task allocates them
 */
struct bloodtest_budget {
	u64 limit;
	atomic_long_t pages_left;
	struct mem_cgroup *memcg;
};

u64 bloodtest_max_memory(void);
void bloodtest_budget_init(struct bloodtest_budget *budget, u64 limit);
void bloodtest_budget_destroy(struct bloodtest_budget *budget);
u64 bloodtest_budget_records(const struct bloodtest_budget *budget, enum bloodtest_share share,
			     size_t size);

#endif /* _BLOODTEST_BUDGET_H */
