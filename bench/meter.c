// SPDX-License-Identifier: GPL-2.0
/*
 * meter [-n TIMES] [-x PID] COMMAND...
 *
 * Run COMMAND with its output thrown away, and print three numbers: what it cost
 * the machine and what it was charged itself, in nanoseconds, and its peak
 * memory in KiB.
 *
 * The first is all the time that the one CPU was not idle, whoever had it, less
 * that of the busy program PID and less what the machine uses when left alone.
 * It owes nothing to BloodTest: the idle time is from /proc/timer_list.
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct reading {
	long long now, busy;
};

static pid_t excluded;

static long long clock_ns(clockid_t clock)
{
	struct timespec t;

	if (clock_gettime(clock, &t))
		err(1, "clock_gettime");
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static long long field(const char *text, const char *name)
{
	const char *at = strstr(text, name);

	if (!at)
		errx(1, "no %s in /proc/timer_list", name);
	return atoll(strchr(at, ':') + 1);
}

static struct reading read_machine(void)
{
	static char text[1 << 16];
	int fd = open("/proc/timer_list", O_RDONLY);
	struct reading reading;
	clockid_t clock;
	size_t size = 0;
	ssize_t got;

	while ((got = read(fd, text + size, sizeof(text) - 1 - size)) > 0)
		size += got;
	if (got < 0)
		err(1, "/proc/timer_list");
	close(fd);
	text[size] = '\0';

	reading.now = clock_ns(CLOCK_MONOTONIC);
	reading.busy = reading.now - field(text, ".idle_sleeptime") -
		       field(text, ".iowait_sleeptime");
	if (excluded) {
		if (clock_getcpuclockid(excluded, &clock))
			errx(1, "no process %d", excluded);
		reading.busy -= clock_ns(clock);
	}
	return reading;
}

static void run(char **command)
{
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	if (posix_spawnp(&pid, command[0], &actions, NULL, command, environ) ||
	    waitpid(pid, &status, 0) != pid || status)
		errx(1, "%s failed", command[0]);
}

static long long timeval_ns(struct timeval t)
{
	return t.tv_sec * 1000000000LL + t.tv_usec * 1000LL;
}

int main(int argc, char **argv)
{
	/* Long enough for what a command leaves to RCU and to workers. */
	const useconds_t aftermath = 100000;
	struct reading first, own, quiet, last;
	long long overhead, background;
	struct rusage usage;
	int times = 1, option;

	while ((option = getopt(argc, argv, "+n:x:")) != -1) {
		if (option == 'n')
			times = atoi(optarg);
		else if (option == 'x')
			excluded = atoi(optarg);
		else
			return 2;
	}

	usleep(aftermath);
	read_machine();
	first = read_machine();
	own = read_machine();
	usleep(5 * aftermath);
	quiet = read_machine();
	while (times--)
		run(argv + optind);
	usleep(aftermath);
	last = read_machine();

	overhead = own.busy - first.busy;
	background = (double)(quiet.busy - own.busy - overhead) * (last.now - quiet.now) /
		     (quiet.now - own.now);
	getrusage(RUSAGE_CHILDREN, &usage);
	printf("%lld %lld %ld\n", last.busy - quiet.busy - overhead - background,
	       timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime), usage.ru_maxrss);
	return 0;
}
