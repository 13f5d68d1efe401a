/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A rule looks for one finding. It returns false if there is none; else it has
 * filled in the finding, which comes as a note with nothing else set.
 *
 * A figure out of range is a note. It becomes a warning when something was
 * delayed, dropped, refused or killed, or is about to be; or when it is the cause
 * of a finding that is one. A vital that was not measured is never a sign.
 */
#ifndef BLOODTEST_RULES_H
#define BLOODTEST_RULES_H

#include "findings/hangs.h"
#include "lib/units.h"
#include "model/profile.h"

/* The CPUs that were full, and had work queued for them. */
struct pool {
	bool *has;			/* by number */
	size_t count;
	u64 busy_ns;
	bool in_bursts;			/* they had idle time too */
};

struct context {
	const struct checkup *checkup;
	const struct accounts *accounts;
	const struct vitals *vitals;
	const struct profile *profile;	/* of the whole machine, or missing */
	struct arena *arena;
	struct hangs hangs;
	struct pool pool;
	size_t earlier;			/* findings of this rule */
};

typedef bool rule_fn(const struct context *ctx, struct finding *finding);

rule_fn find_oom_kill;						/* oom.c */
rule_fn find_cgroup_memory_limit, find_memory_pressure;		/* memory.c */
rule_fn find_crash_loop;					/* crashes.c */
rule_fn find_cpu_steal, find_cpu_throttled, find_hot_thread;	/* cpu.c */
rule_fn find_cpu_saturated;					/* queues.c */
rule_fn find_short_lived, find_interrupt_load, find_switch_storm, find_kernel_time;
rule_fn find_io_saturated, find_io_limit, find_blocked_tasks;	/* io.c */
rule_fn find_hang;						/* waits.c, for each of its ids */
rule_fn find_network_errors;					/* network.c */
rule_fn find_zombies, find_limit_near;				/* limits.c */

/* A stall of this share of the window, in percent, makes a finding critical. */
#define CRITICAL_STALL	50

#define EXPLAINS(id)	(1U << FINDING_##id)

/* rank.c: returns the findings in the order shown, each with its cause. */
struct finding *rank_findings(const struct context *ctx, struct finding *found, size_t count);

/* queues.c */
struct pool find_pool(const struct context *ctx);
/* Whether it asked to go last, and so is not harmed by waiting. */
bool goes_last(const struct context *ctx, const struct thread *thread);

/* io.c: a disk that passes its requests on to others */
bool is_stacked(const char *disk);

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

static inline double value_or_zero(const struct vital *vital)
{
	return vital_measured(vital) ? vital->value : 0;
}

static inline double per_second(const struct context *ctx, u64 count)
{
	return (double)or_zero(count) * NSEC_PER_SEC / ctx->checkup->window_ns;
}

static inline double share_of_window(const struct context *ctx, u64 ns)
{
	return percent(or_zero(ns), ctx->checkup->window_ns);
}

static inline void raise_to(struct finding *finding, enum severity severity)
{
	finding->severity = max(finding->severity, severity);
}

/* Each metric's worst come first, so those out of range do. */
#define for_each_abnormal(at, ctx, id)					\
	for (const struct vital *at = vitals_begin((ctx)->vitals, id);	\
	     at < vitals_begin((ctx)->vitals, (id) + 1) && vital_abnormal(at); at++)

/* blame.c: evidence, culprits and victims. What is too many or unmeasured is passed over. */

/* The processes of one program in one cgroup; those that came or went, by who started them. */
struct party {
	const struct process **processes;	/* the heaviest first */
	size_t count;			/* that have any weight */
	size_t nr_all;
	u64 weight;
	u64 unit_weight;		/* of all in its unit or container, if it is in one */
};

/* How much a process had to do with a finding. @data is the caller's. */
typedef u64 weigh_fn(const struct context *ctx, const struct process *process, const void *data);
weigh_fn by_cpu;
/* The time that it waited in the kind at @data, or was queued if that is WAIT_RUNNING. */
weigh_fn by_waiting;
/* The same, unless it asked to go last or is the kernel's. */
weigh_fn by_harm;

/* @cgroup may be NULL, for the whole machine. */
bool process_within(const struct context *ctx, const struct process *process, const char *cgroup);
/* Those with any weight, the heaviest first. The array ends with an empty one. */
const struct party *rank_parties(const struct context *ctx, const char *cgroup, weigh_fn *weigh,
				 const void *data);
/* The heaviest of those, or NULL. */
const struct party *heaviest(const struct context *ctx, const char *cgroup, weigh_fn *weigh,
			     const void *data);
/* The sum over all its processes, by another measure. */
u64 party_sum(const struct context *ctx, const struct party *party, weigh_fn *weigh,
	      const void *data);
bool same_program(const struct party *a, const struct party *b);
/* Most of them exited, or the one was short-lived: who started them, or NULL. */
const struct process *party_starter(const struct party *party);

void add_evidence(struct finding *finding, const struct vital *vital);
void add_culprit(struct finding *finding, struct culprit culprit);
void blame_process(struct finding *finding, const struct process *process, bool parent);
void blame_party(struct finding *finding, const struct party *party);
/* Blames the few parties that weigh most, and returns the heaviest or NULL. */
const struct party *blame_heaviest(const struct context *ctx, struct finding *finding,
				   const char *cgroup, weigh_fn *weigh, const void *data);
void add_victim(struct finding *finding, const struct process *process);
void add_victims(struct finding *finding, const struct party *party);
/*
 * Adds those within @cgroup that were held up in @kind for a tenth of the window,
 * with @culprit last if it is one of them. Returns the first, or NULL.
 */
const struct party *find_victims(const struct context *ctx, struct finding *finding, u8 kind,
				 const char *cgroup, const struct party *culprit);

/* words.c */
#define ctx_printf(ctx, ...)	arena_printf((ctx)->arena, __VA_ARGS__)

/* "web.service (@name)", if @process is in a unit or container */
const char *in_unit(const struct context *ctx, const struct process *process, const char *name);
/* "make[811]"; "cc1 x412, started by make[811]"; each in its unit */
const char *name_process(const struct context *ctx, const struct process *process);
const char *name_party(const struct context *ctx, const struct party *party);
/* To begin a sentence: "web.service", "docker 3f2a1b9c04de" or "The cgroup /a/b" */
const char *name_cgroup(const struct context *ctx, const char *path);
/* For a shell. */
const char *quoted(const struct context *ctx, const char *name);
/* "bloodtest --pid 811", or @otherwise if nobody is left to look at */
const char *pid_command(const struct context *ctx, const struct party *party,
			const char *otherwise);

/* A new value for one of a cgroup's limits, as each tool takes it. */
struct new_limit {
	const char *file, *value;	/* "cpu.max", "20000 100000" */
	const char *v1_file, *v1_value;
	const char *systemd;		/* "CPUQuota=20%" */
	const char *docker;		/* "--cpus 0.2", or NULL */
};

const char *limit_command(const struct context *ctx, const char *path, struct new_limit limit);

/* Each adds to the summary: any words; and "@lead make[811].", if there is a party. */
#define finding_printf(ctx, finding, ...) \
	finding_append(ctx, finding, ctx_printf(ctx, __VA_ARGS__))
void finding_append(const struct context *ctx, struct finding *finding, const char *words);
void finding_name_party(const struct context *ctx, struct finding *finding, const char *lead,
			const struct party *party);

#endif /* BLOODTEST_RULES_H */
