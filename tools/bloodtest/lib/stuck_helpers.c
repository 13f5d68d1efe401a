// SPDX-License-Identifier: GPL-2.0
/*
 * A later run must know what a helper is stuck on, or it would leave one more
 * beside it. The helper can do nothing any more, and we keep no files. So the note
 * is put in the helper's RLIMIT_LOCKS, which Linux has ignored since 2.4.25: the
 * job in the hard limit, and the key in the soft one. It goes with the helper.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/stuck_helpers.h"

#define MAX_STUCK		64
#define MAX_STUCK_IN_A_JOB	8

/* Both limits must fit in 32 bits, and the soft one be the lower. */
#define NOTE_MASK	(BIT(30) - 1)
#define JOB_BIT		BIT(30)

static struct stuck_helper {
	pid_t pid;
	u32 job;
	u32 key;
} stuck[MAX_STUCK];
static size_t nr_stuck;

static u32 job_number(const char *job)
{
	u32 hash = 0;

	while (*job)
		hash = hash * 31 + *job++;
	return (hash & NOTE_MASK) | JOB_BIT;
}

static void remember(pid_t pid, u32 job, u32 key)
{
	for (size_t i = 0; i < nr_stuck; i++)
		if (stuck[i].pid == pid)
			return;
	if (nr_stuck < MAX_STUCK)
		stuck[nr_stuck++] = (struct stuck_helper){ pid, job, key };
}

void stuck_helper_add(pid_t pid, const char *job, u32 key)
{
	struct rlimit note = { .rlim_cur = key % NOTE_MASK, .rlim_max = job_number(job) };

	prlimit(pid, RLIMIT_LOCKS, &note, NULL);
	remember(pid, note.rlim_max, note.rlim_cur);
}

/* The number after @name in a file of /proc/PID, which is followed by *@rest. */
static u64 number_after(const char *text, const char *name, int base, char **rest)
{
	const char *at = strstr(text, name);

	return at ? strtoull(at + strlen(name), rest, base) : NOT_MEASURED;
}

/*
 * Any process can take the name. One that has also been sent SIGKILL, has not
 * died of it, and is root's or our own user's, has nothing to gain by that.
 */
static bool is_stuck_helper(pid_t pid)
{
	static const char name[] = "Name:\t" HELPER_NAME "\n";
	char path[32], status[4096];
	u64 uid, pending;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	read_small_file(AT_FDCWD, path, status, sizeof(status));
	uid = number_after(status, "\nUid:", 10, NULL);
	pending = number_after(status, "\nShdPnd:", 16, NULL);
	return !strncmp(status, name, strlen(name)) && !strstr(status, "\nState:\tZ") &&
	       (!uid || uid == getuid()) && or_zero(pending) & BIT(SIGKILL - 1);
}

bool stuck_helper_adopt(pid_t pid)
{
	char path[32], limits[2048], *rest = limits;
	u32 key;

	if (!is_stuck_helper(pid))
		return false;
	/* Unlike prlimit(), this shows root's helpers to everyone. */
	snprintf(path, sizeof(path), "/proc/%d/limits", pid);
	read_small_file(AT_FDCWD, path, limits, sizeof(limits));
	key = number_after(limits, "\nMax file locks", 10, &rest);
	remember(pid, strtoul(rest, NULL, 10), key);
	return true;
}

static bool has_died(pid_t pid)
{
	pid_t reaped = waitpid(pid, NULL, WNOHANG);

	return reaped < 0 ? !is_stuck_helper(pid) : reaped;
}

void stuck_helpers_forget_dead(void)
{
	for (size_t i = nr_stuck; i--;)
		if (has_died(stuck[i].pid))
			stuck[i] = stuck[--nr_stuck];
}

bool stuck_helpers_have_room(const char *job)
{
	size_t in_job = 0;

	for (size_t i = 0; i < nr_stuck; i++)
		in_job += stuck[i].job == job_number(job);
	return nr_stuck < MAX_STUCK && in_job < MAX_STUCK_IN_A_JOB;
}

bool stuck_helper_on(const char *job, u32 key)
{
	for (size_t i = 0; key != NO_KEY && i < nr_stuck; i++)
		if (stuck[i].key == key % NOTE_MASK && stuck[i].job == job_number(job))
			return true;
	return false;
}
