// SPDX-License-Identifier: GPL-2.0
/*
 * What the benchmark runs on the machine.
 *
 *   load processes N	leave N more processes asleep
 *   load threads N	leave one more process asleep, with N threads
 *   load spin		compute until killed
 *   load compute N	do N rounds of that, and print the nanoseconds taken
 *   load spawn N	fork, exec and exit N times, and print likewise
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STACK_SIZE	512

/* Threads made by clone() share their maker's TLS, so they keep out of libc's way. */
static int sleep_for_ever(void *unused)
{
	for (;;)
		syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
	return 0;
}

static void processes(long count)
{
	while (count--) {
		pid_t pid = fork();

		if (pid < 0)
			err(1, "fork");
		if (!pid)
			sleep_for_ever(NULL);
	}
}

static void threads(long count)
{
	char *stack = malloc(count * STACK_SIZE), done;
	int ready[2];

	if (!stack || pipe(ready))
		err(1, "threads");
	if (fork()) {
		close(ready[1]);
		exit(read(ready[0], &done, 1) != 1);
	}
	while (count--) {
		stack += STACK_SIZE;
		if (clone(sleep_for_ever, stack, CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND |
			  CLONE_THREAD, NULL) < 0)
			err(1, "clone");
	}
	if (write(ready[1], "", 1) == 1)
		sleep_for_ever(NULL);
}

static void compute(long rounds)
{
	volatile unsigned long state = 1;

	while (rounds--)
		state = state * 6364136223846793005 + 1;
}

static void spin(long unused)
{
	for (;;)
		compute(1000000);
}

static void spawn(long count)
{
	while (count--) {
		pid_t pid = fork();
		int status;

		if (!pid) {
			execl("/bin/true", "true", NULL);
			_exit(1);
		}
		if (waitpid(pid, &status, 0) != pid || status)
			errx(1, "/bin/true failed");
	}
}

static const struct {
	const char *name;
	void (*run)(long count);
	int timed;
} loads[] = {
	{ "processes", processes, 0 },
	{ "threads", threads, 0 },
	{ "spin", spin, 0 },
	{ "compute", compute, 1 },
	{ "spawn", spawn, 1 },
	{}
};

int main(int argc, char **argv)
{
	struct timespec from, to;

	for (int i = 0; argc > 1 && loads[i].name; i++) {
		if (strcmp(argv[1], loads[i].name))
			continue;

		clock_gettime(CLOCK_MONOTONIC, &from);
		loads[i].run(argc > 2 ? atol(argv[2]) : 0);
		clock_gettime(CLOCK_MONOTONIC, &to);
		if (loads[i].timed)
			printf("%lld\n", (to.tv_sec - from.tv_sec) * 1000000000LL + to.tv_nsec -
			       from.tv_nsec);
		return 0;
	}
	errx(2, "no such load");
}
