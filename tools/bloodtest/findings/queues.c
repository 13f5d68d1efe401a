// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that were queued for a CPU. The two signs are a CPU with little idle time,
 * and the threads' own time in its queue. Only the full CPUs are looked at, so
 * those beside them change nothing.
 */
#include <sched.h>

#include "findings/rules.h"

#define LAST_NICE	19
/* Queued for this part of the time that it ran, in percent, a program is slowed. */
#define SLOWED		75
#define CRAWLING	300
/* A client and its server that share a CPU take turns too: short ones, and one waits at a time. */
#define LONG_TURN_NS	(2 * NSEC_PER_MSEC)
#define LONG_QUEUE	150	/* percent of the window, for each CPU */
#define BURSTS		30	/* with such a queue, this much idle time is no room; in percent */
#define DEFAULT_WEIGHT	100

/* The lowest cpu.weight on its way up the tree, of those that were read. */
static const struct vital *lowest_weight(const struct context *ctx, const struct cgroup *cgroup)
{
	const struct vital *lowest = NULL;

	for (; cgroup && worst(ctx, METRIC_CGROUP_CPU_WEIGHT); cgroup = cgroup->parent) {
		const struct vital *weight = vitals_find(ctx->vitals, METRIC_CGROUP_CPU_WEIGHT,
							 cgroup->path);

		if (vital_measured(weight) && (!lowest || weight->value < lowest->value))
			lowest = weight;
	}
	return lowest;
}

bool goes_last(const struct context *ctx, const struct thread *thread)
{
	const struct vital *weight;

	if (thread->nice >= LAST_NICE || thread->policy == SCHED_IDLE)
		return true;
	weight = lowest_weight(ctx, thread->cgroup);
	return weight && !weight->amount;
}

/* One that is throttled counts as queued too. */
static bool is_throttled(const struct context *ctx, const struct process *process)
{
	for_each_abnormal(periods, ctx, METRIC_CGROUP_THROTTLED)
		if (periods->amount >= 2 && process_within(ctx, process, periods->subject))
			return true;
	return false;
}

/* How much of the window work must have been queued, in percent. */
static const struct range *queue_range(const struct context *ctx)
{
	return &ctx->vitals->ranges[vital_measured(worst(ctx, METRIC_CPU_PRESSURE)) ?
				    METRIC_CPU_PRESSURE : METRIC_CPU_WAIT];
}

/* Work that comes in bursts leaves idle time between them, however long it queues. */
static bool is_full(const struct context *ctx, double busy, u64 wait_ns_each)
{
	if (share_of_window(ctx, wait_ns_each) >= LONG_QUEUE)
		busy += BURSTS;
	return range_excludes(&ctx->vitals->ranges[METRIC_CPU_BUSY], busy);
}

struct pool find_pool(const struct context *ctx)
{
	const struct accounts *accounts = ctx->accounts;
	const struct vital *busy = worst(ctx, METRIC_CPU_BUSY);
	struct pool pool = { .has = arena_alloc(ctx->arena, accounts->nr_cpus, sizeof(*pool.has)) };
	u64 *waits = arena_alloc(ctx->arena, accounts->nr_cpus, sizeof(*waits));
	u64 unpinned_ns = 0, online_ns = 0;
	bool all = false;

	for (const struct thread *at = accounts->threads;
	     at < accounts->threads + accounts->nr_threads; at++) {
		if (at->cpu >= accounts->nr_cpus || !or_zero(at->usage.wait_ns) ||
		    at->pid == ctx->checkup->about.tool_pid || is_throttled(ctx, at->process))
			continue;
		waits[at->cpu] = add_measured(waits[at->cpu], at->usage.wait_ns);
		if (at->nr_cpus_allowed >= accounts->nr_online)
			unpinned_ns = add_measured(unpinned_ns, at->usage.wait_ns);
	}
	for (size_t i = 0; i < accounts->nr_cpus; i++) {
		const struct cpu *cpu = &accounts->cpus[i];

		pool.has[i] = cpu->cpu == i &&
			      is_full(ctx, percent(cpu->busy_ns, cpu->online_ns), waits[i]) &&
			      range_excludes(queue_range(ctx), share_of_window(ctx, waits[i]));
		all |= pool.has[i];
	}
	/* A thread's whole wait is put down to its last CPU, which is chance if all are full. */
	all &= vital_measured(busy) &&
	       is_full(ctx, busy->value, unpinned_ns / (accounts->nr_online ?: 1));
	for (size_t i = 0; i < accounts->nr_cpus; i++) {
		pool.has[i] |= all && accounts->cpus[i].online_ns;
		if (!pool.has[i])
			continue;
		pool.count++;
		pool.busy_ns = add_measured(pool.busy_ns, accounts->cpus[i].busy_ns);
		online_ns = add_measured(online_ns, accounts->cpus[i].online_ns);
	}
	pool.in_bursts = pool.count && !is_full(ctx, percent(pool.busy_ns, online_ns), 0);
	return pool;
}

static bool in_pool(const struct context *ctx, const struct thread *thread)
{
	return thread->cpu < ctx->accounts->nr_cpus && ctx->pool.has[thread->cpu];
}

enum measure { USED_THERE, QUEUED, RAN, TURNS };

/* One that may run anywhere is held against its siblings on other CPUs too. */
static u64 measure_thread(const struct context *ctx, const struct thread *thread, enum measure what)
{
	bool there = in_pool(ctx, thread);

	if (what == USED_THERE)
		return there ? or_zero(thread->usage.cpu_ns) : 0;
	if (goes_last(ctx, thread))
		return 0;
	if (what == RAN)
		return there || thread->nr_cpus_allowed >= ctx->accounts->nr_online ?
		       or_zero(thread->usage.cpu_ns) : 0;
	if (!there)
		return 0;
	return or_zero(what == QUEUED ? thread->usage.wait_ns :
		       add_measured(thread->usage.voluntary_switches,
				    thread->usage.involuntary_switches));
}

static u64 by_measure(const struct context *ctx, const struct process *process, const void *data)
{
	enum measure what = *(const enum measure *)data;
	u64 sum = 0;

	for (size_t i = 0; i < process->nr_active; i++)
		sum = add_measured(sum, measure_thread(ctx, &process->threads[i], what));
	return sum && what == QUEUED && is_throttled(ctx, process) ? 0 : sum;
}

#define BY(what)	by_measure, &(const enum measure){ what }

/* Its time in the queue over its time on a CPU, in percent */
static double slowdown(const struct context *ctx, const struct party *queued)
{
	return percent(queued->weight, party_sum(ctx, queued, BY(RAN)) ?: 1);
}

static enum severity harm_to(const struct context *ctx, const struct party *queued)
{
	double share = share_of_window(ctx, queued->weight), slowed = slowdown(ctx, queued);

	if (!range_excludes(queue_range(ctx), share) || slowed < SLOWED)
		return SEVERITY_NOTE;
	if (slowed >= CRAWLING)
		return share >= CRITICAL_STALL ? SEVERITY_CRITICAL : SEVERITY_WARNING;
	/* The kernel's threads count only if they starve. */
	if (queued->processes[0]->flags & BLOODTEST_TASK_KERNEL)
		return SEVERITY_NOTE;
	if (share >= LONG_QUEUE * ctx->pool.count)
		return SEVERITY_WARNING;
	return queued->weight / (party_sum(ctx, queued, BY(TURNS)) ?: 1) >= LONG_TURN_NS ?
	       SEVERITY_WARNING : SEVERITY_NOTE;
}

/* Returns the first victim: one of another program than @hog, if any was slowed. */
static const struct party *judge_queue(const struct context *ctx, struct finding *finding,
				       const struct party *hog)
{
	const struct party *all = rank_parties(ctx, NULL, BY(QUEUED)), *first = NULL;

	for (const struct party *party = all; party->count; party++)
		raise_to(finding, harm_to(ctx, party));
	for (int pass = 0; finding->severity > SEVERITY_NOTE && pass < 3; pass++) {
		for (const struct party *party = all; party->count; party++) {
			bool kernel = party->processes[0]->flags & BLOODTEST_TASK_KERNEL;

			if ((kernel ? 2 : same_program(party, hog)) != pass ||
			    slowdown(ctx, party) < SLOWED ||
			    share_of_window(ctx, party->weight) < (kernel ? CRITICAL_STALL : 5))
				continue;
			add_victims(finding, party);
			first = first ?: party;
		}
	}
	return first;
}

/* "CPU 1 is", "CPUs 0-3,8 are" */
static const char *name_pool(const struct context *ctx)
{
	const char *list = "";
	size_t runs = 0;

	for (size_t first = 0, last; first < ctx->accounts->nr_cpus; first = last + 1) {
		for (last = first; ctx->pool.has[last] && last + 1 < ctx->accounts->nr_cpus &&
		     ctx->pool.has[last + 1];)
			last++;
		if (!ctx->pool.has[first])
			continue;
		if (++runs > 4)
			return ctx_printf(ctx, "%zu CPUs are", ctx->pool.count);
		list = ctx_printf(ctx, first == last ? "%s%s%zu" : "%s%s%zu-%zu", list,
				  *list ? "," : "", first, last);
	}
	return ctx_printf(ctx, ctx->pool.count == 1 ? "CPU %s is" : "CPUs %s are", list);
}

static const struct thread *most_queued(const struct context *ctx, const struct party *party)
{
	const struct process *process = party->processes[0];
	const struct thread *most = process->threads;

	for (size_t i = 1; i < process->nr_active; i++)
		if (measure_thread(ctx, &process->threads[i], QUEUED) >
		    measure_thread(ctx, most, QUEUED))
			most = &process->threads[i];
	return most;
}

static void say_why(const struct context *ctx, struct finding *finding, const struct party *victim,
		    const struct party *hog)
{
	const struct thread *loser = most_queued(ctx, victim), *winner = hog->processes[0]->threads;
	const struct vital *low = lowest_weight(ctx, loser->cgroup);
	const struct vital *high = lowest_weight(ctx, winner->cgroup);
	bool room = ctx->pool.count < ctx->accounts->nr_online;

	if (winner->policy != SCHED_OTHER && winner->policy != SCHED_BATCH &&
	    winner->policy != SCHED_IDLE && loser->policy != winner->policy) {
		finding_printf(ctx, finding, "That is a real-time thread, which goes first.");
		finding->next = ctx_printf(ctx, "chrt -p %u", winner->tid);
	} else if (low && low != high && 2 * low->value <= (high ? high->value : DEFAULT_WEIGHT)) {
		finding_printf(ctx, finding, "%s has a CPU weight of only %llu.",
			       name_cgroup(ctx, low->subject), low->amount);
	} else if (loser->nice > winner->nice) {
		finding_printf(ctx, finding, "That runs at nice %d, and %s at %d.", winner->nice,
			       loser->name, loser->nice);
	}
	if (room && loser->nr_cpus_allowed && loser->nr_cpus_allowed < ctx->accounts->nr_online) {
		finding_printf(ctx, finding, "%s may use only %u of the %zu CPUs.", loser->name,
			       loser->nr_cpus_allowed, ctx->accounts->nr_online);
		if (!(loser->flags & BLOODTEST_TASK_EXITED))
			finding->next = ctx_printf(ctx, "taskset -cp %u", loser->tid);
	}
}

/* From /proc, or with tasks dropped, those who waited may be among the unseen. */
static bool unseen_work_waited(const struct context *ctx)
{
	const struct accounts *accounts = ctx->accounts;
	u64 busy_ns = accounts->total.busy_ns;

	return vital_abnormal(worst(ctx, METRIC_CPU_BUSY)) &&
	       vital_abnormal(worst(ctx, METRIC_CPU_PRESSURE)) &&
	       at_least(worst(ctx, METRIC_CPU_PRESSURE), CRITICAL_STALL) &&
	       or_zero(accounts->total.nice_ns) < busy_ns / 2 &&
	       (!measured(accounts->machine.usage.wait_ns) ||
		((accounts->incomplete || !checkup_has(ctx->checkup, MEASURED_EXITS)) &&
		 or_zero(accounts->machine.usage.cpu_ns) < busy_ns / 2));
}

bool find_cpu_saturated(const struct context *ctx, struct finding *finding)
{
	const char *when = ctx->pool.in_bursts ? " in bursts" : "";
	bool unseen = unseen_work_waited(ctx);
	const struct party *hog, *victim;

	if (!ctx->pool.count && !unseen)
		return false;
	hog = ctx->pool.count ? blame_heaviest(ctx, finding, NULL, BY(USED_THERE)) :
				blame_heaviest(ctx, finding, NULL, by_cpu, NULL);
	victim = judge_queue(ctx, finding, hog);
	finding->wait_kind = WAIT_RUNNING;
	finding->next = pid_command(ctx, hog, "bloodtest --all");
	add_evidence(finding, worst(ctx, METRIC_CPU_BUSY));
	add_evidence(finding, worst(ctx, METRIC_CPU_PRESSURE));
	add_evidence(finding, worst(ctx, METRIC_CPU_WAIT));

	if (!ctx->pool.count || ctx->pool.count >= ctx->accounts->nr_online)
		finding_printf(ctx, finding, "The CPUs are %s%s",
			       victim || unseen ? "saturated" : "full", when);
	else
		finding_printf(ctx, finding, "%s %s%s while others have room", name_pool(ctx),
			       victim ? "saturated" : "full", when);
	if (victim) {
		finding_printf(ctx, finding, ": %s was queued for %s, and ran for %s.",
			       name_party(ctx, victim), show_duration(victim->weight).s,
			       show_duration(party_sum(ctx, victim, BY(RAN))).s);
	} else if (unseen) {
		raise_to(finding, SEVERITY_WARNING);
		finding_printf(ctx, finding, ": tasks waited for one %.0f%% of the time.",
			       worst(ctx, METRIC_CPU_PRESSURE)->value);
	} else {
		finding_printf(ctx, finding, ", but work waits only briefly, or asked to go last.");
	}
	if (same_program(victim, hog))
		finding_printf(ctx, finding, "Its own threads compete.");
	else
		finding_name_party(ctx, finding, "The largest share went to", hog);
	if (victim && hog)
		say_why(ctx, finding, victim, hog);
	return true;
}
