/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A rule looks for one finding. It returns false if there is none; else it has
 * filled in the finding, which comes as a warning with nothing else set.
 *
 * One second is noisy, so a rule wants two signs that were measured in
 * different ways. A vital that was not measured is never a sign.
 */
#ifndef BLOODTEST_RULES_H
#define BLOODTEST_RULES_H

#include "findings/hangs.h"
#include "model/profile.h"

struct context {
	const struct checkup *checkup;
	const struct accounts *accounts;
	const struct vitals *vitals;
	const struct profile *profile;	/* of the whole machine, or missing */
	struct arena *arena;
	struct hangs hangs;
	size_t earlier;			/* findings with this one's id */
};

/* cpu.c */
bool find_cpu_steal(const struct context *ctx, struct finding *finding);
bool find_cpu_throttled(const struct context *ctx, struct finding *finding);
bool find_cpu_saturated(const struct context *ctx, struct finding *finding);
bool find_hot_thread(const struct context *ctx, struct finding *finding);
/* overhead.c */
bool find_short_lived(const struct context *ctx, struct finding *finding);
bool find_interrupt_load(const struct context *ctx, struct finding *finding);
bool find_switch_storm(const struct context *ctx, struct finding *finding);
bool find_kernel_time(const struct context *ctx, struct finding *finding);
/* memory.c */
bool find_oom_kill(const struct context *ctx, struct finding *finding);
bool find_cgroup_memory_limit(const struct context *ctx, struct finding *finding);
bool find_memory_pressure(const struct context *ctx, struct finding *finding);
/* io.c */
bool find_io_saturated(const struct context *ctx, struct finding *finding);
bool find_blocked_tasks(const struct context *ctx, struct finding *finding);
bool find_network_errors(const struct context *ctx, struct finding *finding);
/* waits.c: for each of its ids */
bool find_hang(const struct context *ctx, struct finding *finding);
/* limits.c */
bool find_zombies(const struct context *ctx, struct finding *finding);
bool find_limit_near(const struct context *ctx, struct finding *finding);

/* A stall of this share of the window, in percent, makes a finding critical. */
#define CRITICAL_STALL	50

#define EXPLAINS(id)	(1U << FINDING_##id)

/* The worst result of a metric, or NULL. */
static inline const struct vital *worst(const struct context *ctx, enum metric_id id)
{
	return vitals_find(ctx->vitals, id, NULL);
}

/* The result of a metric on the subject of @vital, or NULL. */
static inline const struct vital *same_subject(const struct context *ctx, const struct vital *vital,
					       enum metric_id id)
{
	return vitals_find(ctx->vitals, id, vital->subject);
}

static inline bool at_least(const struct vital *vital, double least)
{
	return vital_measured(vital) && vital->value >= least;
}

/* Each metric's worst come first, so those out of range do. */
#define for_each_abnormal(at, ctx, id)					\
	for (const struct vital *at = vitals_begin((ctx)->vitals, id);	\
	     at < vitals_begin((ctx)->vitals, (id) + 1) && vital_abnormal(at); at++)

/* blame.c: evidence and culprits. What does not fit, or was not measured, is passed over. */
void add_evidence(struct finding *finding, const struct vital *vital);
void add_culprit(struct finding *finding, struct culprit culprit);
void blame_process(struct finding *finding, const struct process *process, bool parent);
void add_victim(struct finding *finding, const struct process *process);
/* Those who waited most: asleep in this kind, or queued if it is WAIT_RUNNING. */
void find_victims(const struct context *ctx, struct finding *finding, u8 kind);

/* How much a row of processes had to do with a finding. @data is the caller's. */
typedef u64 weigh_fn(const struct group *row, const void *data);
weigh_fn by_cpu, by_memory;

/*
 * Blames the few rows that weigh most, within @cgroup unless that is NULL, and
 * who started them if they were short-lived. Returns the heaviest, or NULL.
 */
const struct group *blame_heaviest(const struct context *ctx, struct finding *finding,
				   const char *cgroup, weigh_fn *weigh, const void *data);

/* "make[811]"; "cc1 x412, started by make[811]" */
const char *name_process(const struct context *ctx, const struct process *process);
const char *name_row(const struct context *ctx, const struct group *row);
/* "bloodtest --pid 811", or @otherwise if nobody is left to look at */
const char *pid_command(const struct context *ctx, const struct group *row,
			const char *otherwise);

#define ctx_printf(ctx, ...)	arena_printf((ctx)->arena, __VA_ARGS__)

/* Each adds to the summary: any words; and "@lead make[811].", if there is a row. */
#define finding_printf(ctx, finding, ...) \
	finding_append(ctx, finding, ctx_printf(ctx, __VA_ARGS__))
void finding_append(const struct context *ctx, struct finding *finding, const char *words);
void finding_name_row(const struct context *ctx, struct finding *finding, const char *lead,
		      const struct group *row);

#endif /* BLOODTEST_RULES_H */
