/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_LOG_H
#define _BLOODTEST_LOG_H

#include "pages.h"

/**
 * struct bloodtest_log - one CPU's part of a log, which is an array of these
 * @pages:	the entries; under that CPU's hook lock
 * @dropped_ns:	for the user, to add up what dropped entries held; likewise
 */
struct bloodtest_log {
	struct bloodtest_pages pages;
	u64 dropped_ns;
} ____cacheline_aligned_in_smp;

struct bloodtest_log *bloodtest_log_alloc(struct bloodtest_budget *budget,
					  enum bloodtest_share share, size_t size);
void bloodtest_log_reserve(struct bloodtest_log *log);
void bloodtest_log_pass_drops(struct bloodtest_log *log, struct bloodtest_pages *to);
void bloodtest_log_free(struct bloodtest_log *log);

#endif /* _BLOODTEST_LOG_H */
