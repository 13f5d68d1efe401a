/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_CGROUP_H
#define _BLOODTEST_CGROUP_H

#include <linux/cgroup.h>

#include "checkup.h"

#ifdef CONFIG_CGROUPS

#define BLOODTEST_NEEDS_CGROUP	BLOODTEST_COLLECT(cgroup)

/* Under RCU. It stays valid until the task is freed, long after its exit. */
static inline u64 bloodtest_cgroup_id(struct task_struct *task)
{
	return cgroup_id(task_dfl_cgroup(task));
}

static inline struct cgroup *bloodtest_cgroup_from_fd(int fd)
{
	return cgroup_get_from_fd(fd);
}

static inline struct cgroup *bloodtest_cgroup_get(struct cgroup *cgroup)
{
	cgroup_get(cgroup);
	return cgroup;
}

static inline void bloodtest_cgroup_put(struct cgroup *cgroup)
{
	if (cgroup)
		cgroup_put(cgroup);
}

u64 bloodtest_record_cgroup(struct bloodtest_checkup *checkup, struct task_struct *task);
void bloodtest_reserve_cgroups(struct bloodtest_checkup *checkup, unsigned int cgroups);

#else

#define BLOODTEST_NEEDS_CGROUP	0

static inline u64 bloodtest_cgroup_id(struct task_struct *task)
{
	return 0;
}

static inline struct cgroup *bloodtest_cgroup_from_fd(int fd)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static inline struct cgroup *bloodtest_cgroup_get(struct cgroup *cgroup)
{
	return cgroup;
}

static inline void bloodtest_cgroup_put(struct cgroup *cgroup)
{
}

static inline u64 bloodtest_record_cgroup(struct bloodtest_checkup *checkup,
					  struct task_struct *task)
{
	return 0;
}

static inline void bloodtest_reserve_cgroups(struct bloodtest_checkup *checkup,
					     unsigned int cgroups)
{
}

#endif /* CONFIG_CGROUPS */

#endif /* _BLOODTEST_CGROUP_H */
