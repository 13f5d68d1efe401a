// SPDX-License-Identifier: GPL-2.0
/*
 * A buffer for each CPU, so that hooks on different CPUs share no lock and write
 * to no common cache line. The collector merges them when the hooks are off.
 */
#include <linux/slab.h>
#include <linux/topology.h>

#include "log.h"

/* Returns a log of entries of @size bytes, which has no pages yet; or NULL. */
struct bloodtest_log *bloodtest_log_alloc(struct bloodtest_budget *budget,
					  enum bloodtest_share share, size_t size)
{
	struct bloodtest_log *log = kvcalloc(nr_cpu_ids, sizeof(*log), BLOODTEST_GFP);
	int cpu;

	if (!log)
		return NULL;

	for_each_possible_cpu(cpu) {
		bloodtest_pages_init(&log[cpu].pages, size, BLOODTEST_MAX_RECORDS,
				     cpu_to_node(cpu), budget);
		log[cpu].pages.share = share;
	}
	return log;
}

/*
 * A hook cannot reclaim, so in a cgroup that is full of page cache it gets no
 * page. Give each CPU one now, unless idle CPUs would then hold most of the share.
 */
void bloodtest_log_reserve(struct bloodtest_log *log)
{
	struct bloodtest_pages *any = &log[raw_smp_processor_id()].pages;
	int cpu;

	if (2 * num_online_cpus() > bloodtest_budget_share(any->budget, any->share))
		return;

	for_each_online_cpu(cpu)
		bloodtest_pages_reserve(&log[cpu].pages, 1, BLOODTEST_GFP);
}

/* Count the log's drops in the stream that is made from it. */
void bloodtest_log_pass_drops(struct bloodtest_log *log, struct bloodtest_pages *to)
{
	int cpu;

	for_each_possible_cpu(cpu)
		atomic_long_add(atomic_long_read(&log[cpu].pages.dropped), &to->dropped);
}

/* @log may be NULL. */
void bloodtest_log_free(struct bloodtest_log *log)
{
	int cpu;

	if (!log)
		return;

	for_each_possible_cpu(cpu)
		bloodtest_pages_free(&log[cpu].pages);
	kvfree(log);
}
