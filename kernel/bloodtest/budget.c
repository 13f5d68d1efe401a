// SPDX-License-Identifier: GPL-2.0
/* How much memory a checkup may take, and how much of that each kind of record. */
#include <linux/math64.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <uapi/linux/bloodtest.h>

#include "budget.h"

/*
 * Each kind gets at most the limit divided by this, so that none crowds out the
 * others. These are caps and not reservations: the limit still bounds their sum,
 * together with the final records.
 */
static const unsigned int divisors[BLOODTEST_NR_SHARES] = {
	[BLOODTEST_SHARE_BASELINES]	= 4,
	[BLOODTEST_SHARE_THREAD_EXITS]	= 6,
	[BLOODTEST_SHARE_THREAD_ENDS]	= 6,
	[BLOODTEST_SHARE_PROCESS_EXITS]	= 14,
	/* Small, because the index of cgroups takes more than their records. */
	[BLOODTEST_SHARE_CGROUPS]	= 256,
	[BLOODTEST_SHARE_STRINGS]	= 16,
	[BLOODTEST_SHARE_SYMBOLS]	= 32,
	[BLOODTEST_SHARE_SAMPLES]	= 4,
	[BLOODTEST_SHARE_MAPS]		= 16,
};

/* The most that one checkup's buffers may take, in bytes. */
u64 bloodtest_max_memory(void)
{
	return min(BLOODTEST_MAX_MEMORY, (u64)(totalram_pages() / 4) << PAGE_SHIFT);
}

/* For the current task to pay. @limit is in bytes, or 0 for the most. */
void bloodtest_budget_init(struct bloodtest_budget *budget, u64 limit)
{
	budget->limit = min_not_zero(limit, bloodtest_max_memory());
	atomic_long_set(&budget->pages_left, budget->limit >> PAGE_SHIFT);
	budget->memcg = get_mem_cgroup_from_current();
}

void bloodtest_budget_destroy(struct bloodtest_budget *budget)
{
	mem_cgroup_put(budget->memcg);
}

/* How many records of this size fit in a share; at least one. */
u64 bloodtest_budget_records(const struct bloodtest_budget *budget, enum bloodtest_share share,
			     size_t size)
{
	return div_u64(div_u64(budget->limit, divisors[share]), size) ?: 1;
}
