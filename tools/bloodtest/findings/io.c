// SPDX-License-Identifier: GPL-2.0
/* Findings of waiting for something other than a CPU: disks, the kernel and the network. */
#include "findings/rules.h"
#include "profile/stuck.h"
#include "vitals/derive.h"

#define CRITICAL_BLOCKED	10
/* A share of a handful of packets means nothing. */
#define MIN_BAD_PACKETS		10
#define MIN_OVERFLOWS		3
#define CRITICAL_LOSS		20

static u64 by_io(const struct group *row, const void *context)
{
	return or_zero(add_measured(row->usage.read_bytes, row->usage.write_bytes));
}

static void finish_io(const struct patient *patient, struct finding *finding,
		      const struct vital *wait)
{
	const struct vital *blocked = worst(patient, TEST_BLOCKED_THREADS);
	const struct vital *in_iowait = worst(patient, TEST_IOWAIT_THREADS);

	if (at_least(wait, CRITICAL_STALL))
		finding->severity = SEVERITY_CRITICAL;
	/* Threads that wait for a lock are blocked too, but are not in I/O wait. */
	if (vital_measured(blocked) && at_least(in_iowait, blocked->value / 2))
		finding->explains = EXPLAINS(BLOCKED_TASKS);
}

/* io.max holds requests back before the disk sees them, so the disk looks idle. */
static bool find_io_limit(const struct patient *patient, struct finding *finding)
{
	for_each_abnormal(wait, patient, TEST_CGROUP_IO_PRESSURE) {
		const struct vital *limits = beside(patient, wait, TEST_CGROUP_IO_LIMITS);
		const struct group *row;

		if (!at_least(limits, 1) || vital_abnormal(worst(patient, TEST_DISK_BUSY)))
			continue;
		finish_io(patient, finding, wait);
		cite(finding, wait);
		cite(finding, limits);
		cite(finding, worst(patient, TEST_DISK_BUSY));
		blame(finding, (struct culprit){ .cgroup = wait->subject });
		row = blame_heaviest(patient, finding, wait->subject, by_io, NULL);
		tell(patient, finding,
		     "The cgroup %s has an I/O limit, and waited for I/O %.0f%% of the time while no disk was busy.",
		     wait->subject, wait->value);
		mention(patient, finding, "Most of its I/O was by", row);
		finding->next = "raise its io.max, or make it do less I/O";
		return true;
	}
	return false;
}

bool find_io_saturated(const struct patient *patient, struct finding *finding)
{
	const struct vital *pressure = worst(patient, TEST_IO_PRESSURE);

	/* A disk that serves many requests at once is "busy" long before it is full. */
	for_each_abnormal(busy, patient, TEST_DISK_BUSY) {
		const struct vital *wait = beside(patient, busy, TEST_DISK_WAIT);
		const struct group *row;

		if (!vital_abnormal(pressure) && !vital_abnormal(wait))
			continue;
		finish_io(patient, finding, pressure);
		cite(finding, busy);
		cite(finding, wait);
		cite(finding, pressure);
		blame(finding, (struct culprit){ .device = busy->subject });
		row = blame_heaviest(patient, finding, NULL, by_io, NULL);
		tell(patient, finding, "The disk %s was busy %.0f%% of the time, and ",
		     busy->subject, busy->value);
		if (vital_measured(wait))
			tell(patient, finding, "a request took %.*f ms.", wait->value < 10,
			     wait->value);
		else
			tell(patient, finding, "no request finished.");
		mention(patient, finding, "The most I/O was by", row);
		finding->next = closer_look(patient, row, "look for errors on that disk in dmesg");
		return true;
	}
	return find_io_limit(patient, finding);
}

static u64 by_blocked(const struct group *row, const void *context)
{
	const struct process *process = row->processes[0];
	u64 count = 0;

	for (size_t i = 0; i < process->nr_active; i++)
		count += thread_blocked(&process->threads[i]);
	/* Programs come before the kernel's threads. */
	return process->flags & BLOODTEST_TASK_KERNEL ? count : 2 * count;
}

/* The two signs are the state at the end, and no CPU time since the start. */
bool find_blocked_tasks(const struct patient *patient, struct finding *finding)
{
	const struct vital *blocked = worst(patient, TEST_BLOCKED_THREADS);
	const struct stuck *stuck = stuck_of(patient->checkup);
	const char *where = NULL;
	const struct group *row;

	if (!vital_abnormal(blocked))
		return false;
	row = blame_heaviest(patient, finding, NULL, by_blocked, NULL);
	if (!row)
		return false;
	if (blocked->amount >= CRITICAL_BLOCKED)
		finding->severity = SEVERITY_CRITICAL;
	/* Some drivers park a thread in this state for good. */
	else if (row->processes[0]->flags & BLOODTEST_TASK_KERNEL)
		finding->severity = SEVERITY_NOTE;
	for (size_t i = 0; !where && i < stuck->nr_groups; i++)
		for (size_t at = 0; at < stuck->groups[i].never_ran; at++)
			if (stuck->groups[i].threads[at].pid == row->processes[0]->pid)
				where = stuck->groups[i].where;
	cite(finding, blocked);
	cite(finding, worst(patient, TEST_IO_PRESSURE));
	if (blocked->amount == 1)
		tell(patient, finding, "A thread was blocked for the whole window: ");
	else
		tell(patient, finding, "%llu threads were blocked for the whole window, such as ",
		     blocked->amount);
	tell(patient, finding, "%s%s%s.", name_row(patient, row), where ? ", in " : "",
	     where ?: "");
	finding->next = say(patient, "look for a stalled file system: cat /proc/%u/task/*/stack",
			    row->processes[0]->pid);
	return true;
}

static bool counts(const struct vital *vital, u64 least)
{
	return vital_abnormal(vital) && vital->amount >= least;
}

static void add_fault(struct finding *finding, const struct vital *vital, const char *next)
{
	if (vital->test->unit == UNIT_PERCENT && vital->value >= CRITICAL_LOSS &&
	    vital->amount >= 10 * MIN_BAD_PACKETS)
		finding->severity = SEVERITY_CRITICAL;
	cite(finding, vital);
	finding->next = finding->next ?: next;
}

static void check_links(const struct patient *patient, struct finding *finding, enum test_id id,
			const char *what)
{
	for_each_abnormal(bad, patient, id) {
		if (!counts(bad, MIN_BAD_PACKETS))
			continue;
		blame(finding, (struct culprit){ .device = bad->subject });
		add_fault(finding, bad, say(patient, "ip -s -s link show %s", bad->subject));
		tell(patient, finding, "The link %s %s %llu of %llu packets.", bad->subject, what,
		     bad->amount, bad->base);
		return;
	}
}

/* The two signs are a share out of range, and enough packets for it to be no chance. */
bool find_network_errors(const struct patient *patient, struct finding *finding)
{
	const struct vital *overflows = worst(patient, TEST_TCP_LISTEN_OVERFLOWS);
	const struct vital *queue = worst(patient, TEST_TCP_LISTEN_QUEUE);
	const struct vital *resent = worst(patient, TEST_TCP_RETRANSMITS);

	check_links(patient, finding, TEST_NET_ERRORS, "had errors on");
	check_links(patient, finding, TEST_NET_DROPS, "dropped");
	if (counts(overflows, MIN_OVERFLOWS)) {
		add_fault(finding, overflows,
			  "ss -ltnp names the server, which accepts too slowly");
		tell(patient, finding, "A full listen queue turned away %llu connection attempts.",
		     overflows->amount);
		if (vital_measured(queue)) {
			cite(finding, queue);
			blame(finding, (struct culprit){ .device = queue->subject });
			tell(patient, finding, "The longest queue is on %s.", queue->subject);
		}
	}
	if (counts(resent, MIN_BAD_PACKETS)) {
		add_fault(finding, resent, "ss -ti shows which connections");
		tell(patient, finding, "TCP had to resend %llu of %llu segments.", resent->amount,
		     resent->base);
	}
	return finding->summary;
}
