// SPDX-License-Identifier: GPL-2.0
/* Which tasks and cgroups a scope takes in. */
#include "model/accounts/internal.h"

static bool cgroup_in(const struct cgroup *cgroup, const struct scope *scope)
{
	return !scope->cgroup || (cgroup && cgroup_within(cgroup->path, scope->cgroup));
}

static void mark_tasks(const struct accounts *accounts, const struct scope *scope)
{
	for (size_t i = 0; i < accounts->nr_known; i++) {
		struct process *process = accounts->parents_first[i];

		process->in_scope = !scope->pid || process->pid == scope->pid ||
				    (process->parent && process->parent->in_scope);
	}
	for (size_t i = 0; i < accounts->nr_known; i++) {
		struct process *process = accounts->known[i];

		if (!process->in_scope)
			continue;
		process->in_scope = cgroup_in(process->cgroup, scope);
		for (size_t n = 0; n < process->nr_active; n++) {
			struct thread *thread = &process->threads[n];

			thread->in_scope = cgroup_in(thread->cgroup, scope);
			process->in_scope |= thread->in_scope;
			if (thread->cgroup)
				thread->cgroup->in_scope |= thread->in_scope;
		}
	}
}

/* Those in which a task of the scope ran, and their ancestors. A cgroup comes after its parent. */
static void mark_cgroups(const struct accounts *accounts, const struct scope *scope)
{
	for (size_t i = accounts->nr_cgroups; i--;) {
		struct cgroup *cgroup = accounts->cgroups[i];

		if (cgroup->parent)
			cgroup->parent->in_scope |= cgroup->in_scope;
		cgroup->in_scope = (cgroup->in_scope || (scope->all && !scope->pid)) &&
				   cgroup_in(cgroup, scope);
	}
}

const struct view *view_select(const struct checkup *checkup, const struct scope *scope)
{
	struct accounts *copy;

	if (!scope->all && !scope_narrows(scope))
		return &checkup->accounts->machine;
	copy = load_tasks(checkup, true);
	mark_tasks(copy, scope);
	mark_cgroups(copy, scope);
	fill_view(checkup->arena, copy, scope, &copy->machine);
	return &copy->machine;
}
