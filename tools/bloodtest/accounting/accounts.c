// SPDX-License-Identifier: GPL-2.0
/* The part "accounts": loading it, and its JSON. */
#include <sys/wait.h>

#include "accounting/internal.h"
#include "core/cli.h"
#include "core/json.h"

static int load_accounts(struct checkup *checkup)
{
	struct accounts *accounts = arena_alloc(checkup->arena, 1, sizeof(*accounts));

	load_cpus(checkup, accounts);
	load_cgroups(checkup, accounts);
	load_threads(checkup, accounts);
	load_processes(checkup, accounts);
	load_views(checkup, accounts);
	load_balance(checkup, accounts);
	checkup->accounts = accounts;
	return 0;
}

static void json_usage(struct json *json, const struct usage *usage)
{
	for (size_t i = 0; i < NR_FIGURES; i++)
		json_u64(json, figure_name(i), usage->figures[i]);
}

static void json_cpu(struct json *json, const struct cpu *cpu)
{
	json_object(json, NULL);
	json_u64(json, "cpu", cpu->cpu);
	json_bool(json, "online", cpu->flags & BLOODTEST_CPU_ONLINE);
	json_bool(json, "partial", cpu->flags & BLOODTEST_CPU_PARTIAL);
	json_bool(json, "nohz_full", cpu->flags & BLOODTEST_CPU_NOHZ_FULL);
	json_bool(json, "senseless", cpu->senseless);
	for (size_t i = 0; i < cpu_layout.nr_members; i++) {
		const struct member *member = &cpu_layout.members[i];

		if (member->size == sizeof(u64))
			json_u64(json, member->name,
				 *(const u64 *)((const char *)cpu + member->offset));
	}
	json_end(json);
}

static void json_balance(struct json *json, const struct balance *balance)
{
	json_object(json, "balance");
	json_u64(json, "busy_ns", balance->busy_ns);
	json_u64(json, "attributed_ns", balance->attributed_ns);
	if (measured(balance->busy_ns) && measured(balance->attributed_ns))
		json_s64(json, "residual_ns", balance->residual_ns);
	else
		json_null(json, "residual_ns");
	json_u64(json, "threads_ns", balance->threads_ns);
	json_u64(json, "interrupt_ns", balance->interrupt_ns);
	json_u64(json, "steal_ns", balance->steal_ns);
	json_u64(json, "tolerance_ns", balance->tolerance_ns);
	json_end(json);
}

static void json_ending(struct json *json, u32 flags, u32 status)
{
	bool ended = flags & (BLOODTEST_TASK_EXITED | BLOODTEST_TASK_ZOMBIE);

	json_bool(json, "born", flags & BLOODTEST_TASK_BORN);
	json_bool(json, "exited", flags & BLOODTEST_TASK_EXITED);
	json_u64(json, "exit_status",
		 ended && WIFEXITED(status) ? WEXITSTATUS(status) : NOT_MEASURED);
	json_u64(json, "exit_signal",
		 ended && !WIFEXITED(status) ? WTERMSIG(status) : NOT_MEASURED);
}

static void json_thread(struct json *json, const struct thread *thread)
{
	const char state[] = { thread->state, '\0' };

	json_object(json, NULL);
	json_u64(json, "tid", thread->tid);
	json_string(json, "comm", thread->name);
	json_string(json, "state", *state ? state : NULL);
	json_ending(json, thread->flags, thread->exit_code);
	json_usage(json, &thread->usage);
	json_end(json);
}

static void json_process(struct json *json, const struct checkup *checkup,
			 const struct process *process)
{
	json_object(json, NULL);
	json_u64(json, "pid", process->pid);
	json_u64(json, "ppid", process->unrecorded ? NOT_MEASURED : process->ppid);
	json_u64(json, "start_ns", process->start_ns);
	json_string(json, "comm", process->name);
	json_string(json, "cmdline", process->cmdline);
	json_u64(json, "uid", process->uid);
	json_bool(json, "kernel", process->flags & BLOODTEST_TASK_KERNEL);
	json_bool(json, "zombie", process->flags & BLOODTEST_TASK_ZOMBIE);
	json_ending(json, process->flags, process->exit_code);
	json_usage(json, &process->usage);
	json_u64(json, "children_cpu_ns", process->children_cpu_ns);
	json_u64(json, "rss_bytes", process->rss_bytes);
	json_u64(json, "swap_bytes", process->swap_bytes);
	json_string(json, "cgroup", process->cgroup ? process->cgroup->path : NULL);
	json_string(json, "unit", cgroup_unit(checkup->arena, process->cgroup));
	json_u64(json, "nr_threads", process->nr_threads);
	json_u64(json, "nr_blocked", process->nr_blocked);
	for_each_entry(part, part) {
		if (part->json_process)
			part->json_process(json, checkup, process);
	}
	json_array(json, "threads");
	for (size_t i = 0; i < process->nr_active; i++)
		json_thread(json, &process->threads[i]);
	json_end(json);
	json_end(json);
}

static void json_groups(struct json *json, const char *key, const struct group *groups,
			size_t count)
{
	json_array(json, key);
	for (const struct group *group = groups; group < groups + count; group++) {
		json_object(json, NULL);
		json_string(json, "comm", group->name);
		json_u64(json, "count", group->count);
		json_u64(json, "nr_exited", group->nr_exited);
		json_u64(json, "parent_pid", group->parent ? group->parent->pid : NOT_MEASURED);
		json_string(json, "parent_comm", group->parent ? group->parent->name : NULL);
		json_usage(json, &group->usage);
		json_end(json);
	}
	json_end(json);
}

static void json_cgroups(struct json *json, const struct accounts *accounts)
{
	if (accounts->no_cgroups) {
		json_null(json, "cgroups");
		return;
	}
	json_array(json, "cgroups");
	for (size_t i = 0; i < accounts->scope.nr_cgroups; i++) {
		const struct cgroup *cgroup = accounts->scope.cgroups[i];

		json_object(json, NULL);
		json_string(json, "path", cgroup->path);
		json_usage(json, &cgroup->usage);
		json_u64(json, "own_cpu_ns", cgroup->own.cpu_ns);
		json_end(json);
	}
	json_end(json);
}

static void json_accounts(struct json *json, const struct checkup *checkup)
{
	const struct accounts *accounts = checkup->accounts;
	const struct view *view = &accounts->scope;

	json_array(json, "cpus");
	for (size_t i = 0; i < accounts->nr_cpus; i++)
		json_cpu(json, &accounts->cpus[i]);
	json_end(json);
	json_balance(json, &accounts->balance);

	json_object(json, "tasks");
	json_u64(json, "processes", accounts->total_processes);
	json_u64(json, "threads", accounts->total_threads);
	json_u64(json, "zombies", accounts->nr_zombies);
	json_u64(json, "born", accounts->nr_born);
	json_u64(json, "exited", accounts->nr_exited);
	json_u64(json, "no_baseline", accounts->nr_no_baseline);
	json_end(json);

	json_array(json, "processes");
	for (size_t i = 0; i < view->nr_processes; i++)
		json_process(json, checkup, view->processes[i]);
	json_end(json);
	json_groups(json, "programs", view->programs, view->nr_programs);
	if (checkup->from_proc)
		json_null(json, "exits_by_parent");
	else
		json_groups(json, "exits_by_parent", view->broods, view->nr_broods);
	json_cgroups(json, accounts);
	json_string(json, "cgroups_reason", accounts->no_cgroups);
	json_string(json, "io_reason", accounts->no_io);
}

DEFINE_PART(accounts_part) = {
	.order = ORDER_ACCOUNTS, .name = "accounts", .load = load_accounts, .json = json_accounts,
};

static int set_all(const char *value)
{
	settings.all = true;
	return 0;
}

DEFINE_OPTION(all_option) = {
	.order = 160, .name = "all", .letter = 'a', .group = FOR_FORMAT, .set = set_all,
	.help = "list every row, not only the top ones",
};
