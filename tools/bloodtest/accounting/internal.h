/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the files that load and show the accounts. */
#ifndef BLOODTEST_ACCOUNTING_INTERNAL_H
#define BLOODTEST_ACCOUNTING_INTERNAL_H

#include "accounting/accounts.h"

/* Without --all: how many of the largest are listed, and rows in a table. */
#define NR_LARGEST	10
#define NR_WHO_ROWS	10
#define NR_DETAIL_ROWS	5

/* In this order. */
void load_cpus(struct checkup *checkup, struct accounts *accounts);
void load_cgroups(struct checkup *checkup, struct accounts *accounts);
void load_threads(struct checkup *checkup, struct accounts *accounts);
void load_processes(struct checkup *checkup, struct accounts *accounts);
void load_views(struct checkup *checkup, struct accounts *accounts);
void load_balance(struct checkup *checkup, struct accounts *accounts);

int process_order(u32 pid, u64 start_ns, const struct process *process);

/* Puts the rows with the most of @key into @top, most first, but none with 0. Returns how many. */
size_t top_rows(const struct view *view, u64 (*key)(const struct group *row),
		const struct group **top, size_t limit);
u64 row_io(const struct group *row);
u64 row_memory(const struct group *row);

#endif
