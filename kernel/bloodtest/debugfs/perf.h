/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_PERF_H
#define _BLOODTEST_PERF_H

#include <linux/sched.h>

#include "../checkup.h"

struct bloodtest_perf_record {
	aligned_u64 pc;
	u8 is_user;
	s16 oom_score_adj;
	char comm[TASK_COMM_LEN];
};

extern const struct bloodtest_layout bloodtest_perf_layout;

#endif /* _BLOODTEST_PERF_H */
