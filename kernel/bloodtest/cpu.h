/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_CPU_H
#define _BLOODTEST_CPU_H

#include <linux/kernel_stat.h>

#include "fields.h"

struct bloodtest_cpu_record {
	u32 cpu;
	u32 flags;
	u64 online_ns;
	u64 busy_ns;
	u64 interrupt_ns;
	u64 times[NR_STATS];
};

extern const struct bloodtest_layout bloodtest_cpu_layout;

/* A CPU's running totals at one end of the window. */
struct bloodtest_cpu_reading {
	bool online;
	unsigned int changes;	/* times that it came or went */
	u64 online_ns;
	u64 ksoftirqd_ns;
	struct kernel_cpustat stat;
};

struct bloodtest_checkup;

void bloodtest_cpu_count_as_busy(struct bloodtest_checkup *checkup, u32 cpu, u64 ns);

#if IS_ENABLED(CONFIG_KUNIT)
void bloodtest_cpu_subtract(struct bloodtest_cpu_record *record,
			    const struct bloodtest_cpu_reading *start,
			    const struct bloodtest_cpu_reading *end, bool irq_time);
#endif

#endif /* _BLOODTEST_CPU_H */
