// SPDX-License-Identifier: GPL-2.0
/*
 * The paths of the cgroups that other records name by id.
 *
 * A path is taken when its cgroup is first seen. By the end of the window the
 * cgroup may be removed, and holding it would pin its per-CPU memory until then.
 */
#include <linux/sched/mm.h>

#include "cgroup.h"
#include "strings.h"

struct cgroup_record {
	aligned_u64 id;
	u32 path;
};

static const struct bloodtest_field cgroup_fields[] = {
	BLOODTEST_FIELD(struct cgroup_record, u64, id),
	BLOODTEST_FIELD_TEXT(struct cgroup_record, path),
};

static const struct bloodtest_layout cgroup_layout =
	BLOODTEST_LAYOUT("cgroups", struct cgroup_record, cgroup_fields);

/* Written under the checkup's lock, and read without. */
struct cgroup_state {
	struct bloodtest_pages *records;
	struct xarray recorded;	/* by inode number */
	unsigned long last;	/* neighbours in a walk tend to share a cgroup */
};

/* Under the checkup's lock. */
static void add_cgroup(struct bloodtest_checkup *checkup, struct cgroup_state *state,
		       struct cgroup *cgroup)
{
	struct cgroup_record *record;
	struct mem_cgroup *old_memcg;
	char *path;

	if (checkup->hooks_off || xa_load(&state->recorded, cgroup_ino(cgroup)))
		return;

	record = bloodtest_pages_add(state->records, BLOODTEST_GFP_NOWAIT);
	if (!record)
		return;

	record->id = cgroup_id(cgroup);
	path = bloodtest_path_buffer(checkup);
	/* No path is better than the beginning of one, which names an ancestor. */
	if (cgroup_path(cgroup, path, PATH_MAX) >= 0)
		record->path = bloodtest_add_string(checkup, path, BLOODTEST_GFP_NOWAIT);

	/* If this fails the cgroup is listed twice, which does no harm. */
	old_memcg = set_active_memcg(checkup->budget.memcg);
	xa_store(&state->recorded, cgroup_ino(cgroup), xa_mk_value(0), BLOODTEST_GFP_NOWAIT);
	set_active_memcg(old_memcg);
}

/**
 * bloodtest_record_cgroup - make sure that the result names a task's cgroup
 * @checkup: whose result
 * @task: the task
 *
 * Context: Under RCU, without the checkup's lock.
 * Return: the cgroup's id.
 */
u64 bloodtest_record_cgroup(struct bloodtest_checkup *checkup, struct task_struct *task)
{
	struct cgroup_state *state = bloodtest_state(checkup, cgroup);
	struct cgroup *cgroup = task_dfl_cgroup(task);

	if (cgroup_ino(cgroup) != READ_ONCE(state->last)) {
		if (xa_load(&state->recorded, cgroup_ino(cgroup))) {
			WRITE_ONCE(state->last, cgroup_ino(cgroup));
		} else {
			spin_lock(&checkup->lock);
			add_cgroup(checkup, state, cgroup);
			spin_unlock(&checkup->lock);
		}
	}
	return cgroup_id(cgroup);
}

/* Make room now, where we may sleep, for cgroups that are recorded where we may not. */
void bloodtest_reserve_cgroups(struct bloodtest_checkup *checkup, unsigned int cgroups)
{
	struct cgroup_state *state = bloodtest_state(checkup, cgroup);

	bloodtest_pages_reserve(state->records, cgroups, BLOODTEST_GFP);
	bloodtest_reserve_strings(checkup);
}

static int cgroup_prepare(struct bloodtest_checkup *checkup, void *data,
			  const struct bloodtest_config *config)
{
	u64 max = bloodtest_budget_records(&checkup->budget, BLOODTEST_SHARE_CGROUPS,
					   cgroup_layout.size);
	struct cgroup_state *state = data;

	checkup->flags |= BLOODTEST_HAS_CGROUPS;
	xa_init_flags(&state->recorded, XA_FLAGS_ACCOUNT);
	state->records = bloodtest_add_stream(checkup, &cgroup_layout, -1, max, 1);
	return PTR_ERR_OR_ZERO(state->records);
}

static void cgroup_state_release(void *data)
{
	struct cgroup_state *state = data;

	xa_destroy(&state->recorded);
}

const struct bloodtest_collector bloodtest_cgroup_collector = {
	.needs		= BLOODTEST_COLLECT(strings),
	.size		= sizeof(struct cgroup_state),
	.prepare	= cgroup_prepare,
	.release	= cgroup_state_release,
};
