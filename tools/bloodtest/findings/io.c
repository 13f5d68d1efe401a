// SPDX-License-Identifier: GPL-2.0
/* Findings of waiting for something other than a CPU: disks, the kernel and the network. */
#include "findings/rules.h"
#include "model/stuck.h"
#include "model/vitals/derive.h"

#define CRITICAL_BLOCKED	10
/* A share of a handful of packets means nothing. */
#define MIN_BAD_PACKETS		10
#define MIN_OVERFLOWS		3
#define CRITICAL_LOSS		20

static u64 by_io(const struct group *row, const void *data)
{
	return or_zero(add_measured(row->usage.read_bytes, row->usage.write_bytes));
}

static void finish_io(const struct context *ctx, struct finding *finding,
		      const struct vital *wait)
{
	const struct vital *blocked = worst(ctx, METRIC_BLOCKED_THREADS);
	const struct vital *in_iowait = worst(ctx, METRIC_IOWAIT_THREADS);

	if (at_least(wait, CRITICAL_STALL))
		finding->severity = SEVERITY_CRITICAL;
	/* Threads that wait for a lock are blocked too, but are not in I/O wait. */
	if (vital_measured(blocked) && at_least(in_iowait, blocked->value / 2))
		finding->explains = EXPLAINS(BLOCKED_TASKS);
}

/* io.max holds requests back before the disk sees them, so the disk looks idle. */
static bool find_io_limit(const struct context *ctx, struct finding *finding)
{
	for_each_abnormal(wait, ctx, METRIC_CGROUP_IO_PRESSURE) {
		const struct vital *limits = same_subject(ctx, wait, METRIC_CGROUP_IO_LIMITS);
		const struct group *row;

		if (!at_least(limits, 1) || vital_abnormal(worst(ctx, METRIC_DISK_BUSY)))
			continue;
		finish_io(ctx, finding, wait);
		add_evidence(finding, wait);
		add_evidence(finding, limits);
		add_evidence(finding, worst(ctx, METRIC_DISK_BUSY));
		add_culprit(finding, (struct culprit){ .cgroup = wait->subject });
		row = blame_heaviest(ctx, finding, wait->subject, by_io, NULL);
		finding_printf(ctx, finding,
			       "The cgroup %s has an I/O limit, and waited for I/O %.0f%% of the time while no disk was busy.",
			       wait->subject, wait->value);
		finding_name_row(ctx, finding, "Most of its I/O was by", row);
		finding->next = "raise its io.max, or make it do less I/O";
		return true;
	}
	return false;
}

bool find_io_saturated(const struct context *ctx, struct finding *finding)
{
	const struct vital *pressure = worst(ctx, METRIC_IO_PRESSURE);

	/* A disk that serves many requests at once is "busy" long before it is full. */
	for_each_abnormal(busy, ctx, METRIC_DISK_BUSY) {
		const struct vital *wait = same_subject(ctx, busy, METRIC_DISK_WAIT);
		const struct group *row;

		if (!vital_abnormal(pressure) && !vital_abnormal(wait))
			continue;
		finish_io(ctx, finding, pressure);
		add_evidence(finding, busy);
		add_evidence(finding, wait);
		add_evidence(finding, pressure);
		add_culprit(finding, (struct culprit){ .device = busy->subject });
		row = blame_heaviest(ctx, finding, NULL, by_io, NULL);
		finding_printf(ctx, finding, "The disk %s was busy %.0f%% of the time, and ",
			       busy->subject, busy->value);
		if (vital_measured(wait))
			finding_printf(ctx, finding, "a request took %.*f ms.", wait->value < 10,
				       wait->value);
		else
			finding_printf(ctx, finding, "no request finished.");
		finding_name_row(ctx, finding, "The most I/O was by", row);
		finding->next = pid_command(ctx, row, "look for errors on that disk in dmesg");
		return true;
	}
	return find_io_limit(ctx, finding);
}

static u64 count_unexplained(const struct hangs *hangs, const struct thread *threads, size_t count)
{
	u64 sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += thread_blocked(&threads[i]) && !hangs_explain(hangs, threads[i].tid);
	return sum;
}

static u64 by_blocked(const struct group *row, const void *hangs)
{
	const struct process *process = row->processes[0];
	u64 count = count_unexplained(hangs, process->threads, process->nr_active);

	/* Programs come before the kernel's threads. */
	return process->flags & BLOODTEST_TASK_KERNEL ? count : 2 * count;
}

/* The two signs are the state at the end, and no CPU time since the start. */
bool find_blocked_tasks(const struct context *ctx, struct finding *finding)
{
	const struct vital *blocked = worst(ctx, METRIC_BLOCKED_THREADS);
	const struct stuck *stuck = ctx->checkup->stuck;
	const char *where = NULL;
	const struct group *row;
	u64 count;

	if (!vital_abnormal(blocked))
		return false;
	row = blame_heaviest(ctx, finding, NULL, by_blocked, &ctx->hangs);
	if (!row)
		return false;
	count = count_unexplained(&ctx->hangs, ctx->accounts->threads, ctx->accounts->nr_threads);
	if (count >= CRITICAL_BLOCKED)
		finding->severity = SEVERITY_CRITICAL;
	/* Some drivers park a thread in this state for good. */
	else if (row->processes[0]->flags & BLOODTEST_TASK_KERNEL)
		finding->severity = SEVERITY_NOTE;
	for (size_t i = 0; !where && i < stuck->nr_groups; i++)
		for (size_t at = 0; at < stuck->groups[i].never_ran; at++)
			if (stuck->groups[i].threads[at].pid == row->processes[0]->pid &&
			    !stuck->groups[i].threads[at].denied)
				where = stuck->groups[i].where;
	add_evidence(finding, blocked);
	add_evidence(finding, worst(ctx, METRIC_IO_PRESSURE));
	if (count == 1)
		finding_printf(ctx, finding, "A thread was blocked for the whole window: ");
	else
		finding_printf(ctx, finding,
			       "%llu threads were blocked for the whole window, such as ", count);
	finding_printf(ctx, finding, "%s%s%s.", name_row(ctx, row), where ? ", in " : "",
		       where ?: "");
	finding->next = ctx_printf(ctx, "look for a stalled file system: cat /proc/%u/task/*/stack",
				   row->processes[0]->pid);
	return true;
}

static bool counts(const struct vital *vital, u64 least)
{
	return vital_abnormal(vital) && vital->amount >= least;
}

static void add_fault(struct finding *finding, const struct vital *vital, const char *next)
{
	if (vital->metric->unit == UNIT_PERCENT && vital->value >= CRITICAL_LOSS &&
	    vital->amount >= 10 * MIN_BAD_PACKETS)
		finding->severity = SEVERITY_CRITICAL;
	add_evidence(finding, vital);
	finding->next = finding->next ?: next;
}

static void check_links(const struct context *ctx, struct finding *finding, enum metric_id id,
			const char *what)
{
	for_each_abnormal(bad, ctx, id) {
		if (!counts(bad, MIN_BAD_PACKETS))
			continue;
		add_culprit(finding, (struct culprit){ .device = bad->subject });
		add_fault(finding, bad, ctx_printf(ctx, "ip -s -s link show %s", bad->subject));
		finding_printf(ctx, finding, "The link %s %s %llu of %llu packets.", bad->subject,
			       what, bad->amount, bad->base);
		return;
	}
}

/* The two signs are a share out of range, and enough packets for it to be no chance. */
bool find_network_errors(const struct context *ctx, struct finding *finding)
{
	const struct vital *overflows = worst(ctx, METRIC_TCP_LISTEN_OVERFLOWS);
	const struct vital *queue = worst(ctx, METRIC_TCP_LISTEN_QUEUE);
	const struct vital *resent = worst(ctx, METRIC_TCP_RETRANSMITS);

	check_links(ctx, finding, METRIC_NET_ERRORS, "had errors on");
	check_links(ctx, finding, METRIC_NET_DROPS, "dropped");
	if (counts(overflows, MIN_OVERFLOWS)) {
		add_fault(finding, overflows,
			  "ss -ltnp names the server, which accepts too slowly");
		finding_printf(ctx, finding,
			       "A full listen queue turned away %llu connection attempts.",
			       overflows->amount);
		if (vital_measured(queue)) {
			add_evidence(finding, queue);
			add_culprit(finding, (struct culprit){ .device = queue->subject });
			finding_printf(ctx, finding, "The longest queue is on %s.", queue->subject);
		}
	}
	if (counts(resent, MIN_BAD_PACKETS)) {
		add_fault(finding, resent, "ss -ti shows which connections");
		finding_printf(ctx, finding, "TCP had to resend %llu of %llu segments.",
			       resent->amount, resent->base);
	}
	return finding->summary;
}
