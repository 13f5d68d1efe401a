// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/deadline.h"

#define MAX_STUCK		64
#define MAX_STUCK_OF_A_NAME	8
#define MAX_ANSWER		(1024U << 20)
#define ANSWER_FD		3

/* Children that were killed and have not died yet. */
static struct stuck_child {
	pid_t pid;
	const char *name;
} stuck_children[MAX_STUCK];

/* Reaps those that have died. Returns a free place, or NULL if too many are stuck. */
static struct stuck_child *place_for_child(const char *name)
{
	struct stuck_child *place = NULL;
	int stuck = 0;

	for (struct stuck_child *child = stuck_children; child < stuck_children + MAX_STUCK;
	     child++) {
		if (child->pid && waitpid(child->pid, NULL, WNOHANG))
			child->pid = 0;
		if (child->pid)
			stuck += !strcmp(child->name, name);
		else
			place = child;
	}
	return stuck < MAX_STUCK_OF_A_NAME ? place : NULL;
}

/* Leaves @fd as ANSWER_FD, and nothing else that anyone could be waiting on. */
static void drop_descriptors(int fd)
{
	dup2(fd, ANSWER_FD);
	if (syscall(SYS_close_range, ANSWER_FD + 1, ~0U, 0)) {
		for (fd = min(sysconf(_SC_OPEN_MAX), 4096L); fd > ANSWER_FD; fd--)
			close(fd);
	}
	/* Keep the standard three taken, so that a library's message lands in no file. */
	for (fd = 0; fd < ANSWER_FD; fd++) {
		close(fd);
		open("/dev/null", O_RDWR);
	}
}

/* Each answer follows its size. */
static void serve(const struct deadline_job *job, size_t item, int fd)
{
	struct buffer answer = {};

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "bloodtest-probe");
	drop_descriptors(fd);
	for (; item < job->count; item++) {
		u64 size;

		answer.size = 0;
		job->work(job->context, item, &answer);
		size = answer.size;
		buffer_reserve(&answer, sizeof(size));
		memmove(answer.data + sizeof(size), answer.data, size);
		memcpy(answer.data, &size, sizeof(size));
		if (write_all(ANSWER_FD, answer.data, sizeof(size) + size))
			break;
	}
	_exit(0);
}

/* What has come is taken even past the deadline: it may be we who were late. */
static bool receive(int fd, void *to, size_t size, u64 deadline)
{
	while (size) {
		struct pollfd wanted = { .fd = fd, .events = POLLIN };
		ssize_t got = read(fd, to, size);
		u64 now;

		if (got > 0) {
			to = (char *)to + got;
			size -= got;
			continue;
		}
		now = now_ns();
		if (!got || errno != EAGAIN || now >= deadline)
			return false;
		poll(&wanted, 1, min((deadline - now) / NSEC_PER_MSEC + 1, 1000ULL));
	}
	return true;
}

/* Returns the first item that was not done. */
static size_t collect(const struct deadline_job *job, size_t item, int fd, u64 end)
{
	struct buffer answer = {};

	for (; item < job->count; item++) {
		u64 deadline = min(add_measured(now_ns(), job->item_ns ?: job->total_ns), end);
		u64 size;

		if (!receive(fd, &size, sizeof(size), deadline) || size > MAX_ANSWER ||
		    !receive(fd, buffer_reserve(&answer, size), size, deadline))
			break;
		job->done(job->context, item, answer.data, size);
	}
	buffer_free(&answer);
	return item;
}

/* Reaping a child that is on its way out adds its time to our cost. Exits can block too. */
static bool reap_soon(pid_t pid)
{
	struct pollfd gone = { .fd = syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };

	if (gone.fd >= 0) {
		poll(&gone, 1, 20);
		close(gone.fd);
	}
	return waitpid(pid, NULL, WNOHANG);
}

size_t deadline_run(const struct deadline_job *job)
{
	u64 end = add_measured(now_ns(), job->total_ns);
	size_t item = 0, done = 0;

	while (item < job->count && now_ns() < end) {
		struct stuck_child *place = place_for_child(job->name);
		size_t first = item;
		int ends[2];
		pid_t pid;

		if (!place || pipe2(ends, O_CLOEXEC))
			break;
		fcntl(ends[0], F_SETFL, O_NONBLOCK);
		pid = fork();
		if (!pid)
			serve(job, item, ends[1]);
		close(ends[1]);
		if (pid > 0)
			item = collect(job, item, ends[0], end);
		close(ends[0]);
		if (pid < 0)
			break;

		kill(pid, SIGKILL);
		if (!reap_soon(pid))
			*place = (struct stuck_child){ pid, job->name };
		done += item - first;
		item++;
	}
	return job->count - done;
}
