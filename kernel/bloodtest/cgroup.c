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
};

/* Returns the record to fill in; or NULL if there is no room, or another CPU was first. */
static struct cgroup_record *claim_record(struct bloodtest_checkup *checkup,
					  struct cgroup_state *state, struct cgroup *cgroup)
{
	struct cgroup_record *record = NULL;
	struct mem_cgroup *old_memcg;

	/* Before the lock, since with a full stream every exit comes here. */
	if (bloodtest_pages_reserve(state->records, 1, BLOODTEST_GFP_NOWAIT)) {
		bloodtest_pages_no_room(state->records);
		return NULL;
	}

	spin_lock(&checkup->lock);
	if (!xa_load(&state->recorded, cgroup_ino(cgroup)))
		record = bloodtest_pages_append(state->records);
	if (record) {
		/* If this fails the cgroup is listed twice, which does no harm. */
		old_memcg = set_active_memcg(checkup->budget.memcg);
		xa_store(&state->recorded, cgroup_ino(cgroup), xa_mk_value(0),
			 BLOODTEST_GFP_NOWAIT);
		set_active_memcg(old_memcg);
	}
	spin_unlock(&checkup->lock);
	return record;
}

static void add_cgroup(struct bloodtest_checkup *checkup, struct cgroup_state *state,
		       struct cgroup *cgroup)
{
	struct cgroup_record *record = claim_record(checkup, state, cgroup);
	char *path;

	if (!record)
		return;

	record->id = cgroup_id(cgroup);
	path = bloodtest_alloc_path(checkup);
	/* No path is better than the beginning of one, which names an ancestor. */
	if (path && cgroup_path(cgroup, path, PATH_MAX) >= 0) {
		spin_lock(&checkup->lock);
		record->path = bloodtest_add_string(checkup, path, BLOODTEST_GFP_NOWAIT);
		spin_unlock(&checkup->lock);
	}
	kfree(path);
}

/**
 * bloodtest_record_cgroup - make sure that the result names a task's cgroup
 * @checkup: whose result
 * @task: the task
 *
 * Context: Under RCU, in a walk or a hook, without the checkup's lock.
 * Return: the cgroup's id.
 */
u64 bloodtest_record_cgroup(struct bloodtest_checkup *checkup, struct task_struct *task)
{
	struct cgroup_state *state = bloodtest_state(checkup, cgroup);
	struct cgroup *cgroup = task_dfl_cgroup(task);

	if (!xa_load(&state->recorded, cgroup_ino(cgroup)))
		add_cgroup(checkup, state, cgroup);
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
	struct cgroup_state *state = data;

	checkup->flags |= BLOODTEST_HAS_CGROUPS;
	xa_init_flags(&state->recorded, XA_FLAGS_ACCOUNT);
	state->records = bloodtest_add_stream(checkup, &cgroup_layout, BLOODTEST_SHARE_CGROUPS,
					      true);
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
