// SPDX-License-Identifier: GPL-2.0
/* Findings of something that runs out: pids, descriptors, space; and zombies, which hold pids. */
#include <stdlib.h>

#include "findings/rules.h"

#define CRITICAL_USE	98
#define MAX_LIMITS_NAMED	3
/* A file system with this much left is in no hurry, whatever the share. */
#define AMPLE_SPACE	(20ULL << 30)

static int by_address(const void *a, const void *b)
{
	return compare_u64((uintptr_t)*(void *const *)a, (uintptr_t)*(void *const *)b);
}

/* The second sign is that they are older than the window: their parent is not just slow. */
bool find_zombies(const struct context *ctx, struct finding *finding)
{
	const struct vital *zombies = worst(ctx, METRIC_ZOMBIES);
	const struct accounts *accounts = ctx->accounts;
	const struct process **parents, *worst_parent = NULL;
	size_t count = 0, most = 0, run = 0;

	if (!vital_abnormal(zombies))
		return false;
	parents = arena_alloc(ctx->arena, accounts->nr_known, sizeof(*parents));
	for (size_t i = 0; i < accounts->nr_known; i++) {
		u32 flags = accounts->known[i]->flags;

		if (flags & BLOODTEST_TASK_ZOMBIE &&
		    !(flags & (BLOODTEST_TASK_BORN | BLOODTEST_TASK_EXITED)))
			parents[count++] = accounts->known[i]->parent;
	}
	if (!count || count < zombies->normal.limit)
		return false;

	sort(parents, count, sizeof(*parents), by_address);
	for (size_t i = 0; i < count; i++) {
		run = i && parents[i] == parents[i - 1] ? run + 1 : 1;
		if (parents[i] &&
		    (run > most || (run == most && parents[i]->pid < worst_parent->pid))) {
			most = run;
			worst_parent = parents[i];
		}
	}
	if (zombies->amount >= or_zero(accounts->total_threads) / 2 &&
	    vital_abnormal(worst(ctx, METRIC_PIDS_USED)))
		finding->explains = EXPLAINS(LIMIT_NEAR);
	add_evidence(finding, zombies);
	add_evidence(finding, worst(ctx, METRIC_PIDS_USED));
	blame_process(finding, worst_parent, true);
	finding_printf(ctx, finding, "%llu dead processes have not been reaped.", zombies->amount);
	if (worst_parent)
		finding_printf(ctx, finding, "%zu are children of %s.", most,
			       name_process(ctx, worst_parent));
	finding->next = "make the parent wait for its children, or restart it";
	return true;
}

static u64 by_threads(const struct group *row, const void *data)
{
	return or_zero(row->processes[0]->nr_threads);
}

static void blame_cgroup(const struct context *ctx, struct finding *finding, const char *path)
{
	add_culprit(finding, (struct culprit){ .cgroup = path });
	blame_heaviest(ctx, finding, path, by_threads, NULL);
}

static void blame_mount(const struct context *ctx, struct finding *finding, const char *path)
{
	add_culprit(finding, (struct culprit){ .device = path });
}

/* @subject is "NAME[PID]". */
static void blame_holder(const struct context *ctx, struct finding *finding,
			 const char *subject)
{
	const char *bracket = strrchr(subject, '[');

	if (bracket)
		add_culprit(finding, (struct culprit){
			.pid = strtoul(bracket + 1, NULL, 10),
			.comm = arena_strndup(ctx->arena, subject, bracket - subject),
		});
}

static const struct limit {
	enum metric_id metric;
	const char *owner;	/* goes before the subject */
	const char *what;
	const char *next;
	void (*blame)(const struct context *ctx, struct finding *finding, const char *subject);
} limits[] = {
	{ METRIC_PIDS_USED, "The machine", "pids",
	  "find who has the threads (ps -eo nlwp,pid,comm), or raise kernel.pid_max", NULL },
	{ METRIC_CGROUP_PIDS_USED, "The cgroup ", "task limit", "raise its pids.max",
	  blame_cgroup },
	{ METRIC_FILES_USED, "The machine", "file handles", "raise fs.file-max", NULL },
	{ METRIC_DESCRIPTORS_USED, "", "descriptors",
	  "look for a leak in /proc/PID/fd, or raise its limit with prlimit", blame_holder },
	{ METRIC_SPACE_USED, "The file system ", "space", "du -x finds what takes it",
	  blame_mount },
	{ METRIC_INODES_USED, "The file system ", "inodes", "du -x --inodes finds what takes them",
	  blame_mount },
};

static enum severity severity_of(const struct vital *vital)
{
	if (vital->metric == &metrics[METRIC_SPACE_USED] && vital->base > vital->amount &&
	    vital->base - vital->amount >= AMPLE_SPACE)
		return vital->value >= CRITICAL_USE ? SEVERITY_WARNING : SEVERITY_NOTE;
	return vital->value >= CRITICAL_USE ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

static void add_limit(const struct context *ctx, struct finding *finding,
		      const struct limit *limit, const struct vital *vital)
{
	if (finding->nr_evidence == MAX_LIMITS_NAMED)
		return;
	if (!finding->summary) {
		finding->severity = severity_of(vital);
		finding->next = limit->next;
	}
	add_evidence(finding, vital);
	if (limit->blame)
		limit->blame(ctx, finding, vital->subject);
	finding_printf(ctx, finding, "%s%s has used %.0f%% of its %s.", limit->owner,
		       vital->subject ?: "", vital->value, limit->what);
}

/* These are levels, read exactly, and need no second sign. */
bool find_limit_near(const struct context *ctx, struct finding *finding)
{
	for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_NOTE; severity--) {
		for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
			for_each_abnormal(vital, ctx, limits[i].metric) {
				if ((int)severity_of(vital) == severity)
					add_limit(ctx, finding, &limits[i], vital);
			}
		}
	}
	return finding->summary;
}
