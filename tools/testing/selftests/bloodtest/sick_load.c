// SPDX-License-Identifier: GPL-2.0
/* Overload for sick_test.sh. Each mode opens the FIFO "ready" once it has begun. */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t all_started;

static void ready(void)
{
	close(open("ready", O_WRONLY));
}

/* An emulator runs these much faster than other instructions. */
static void nops(int thousands)
{
	for (int i = 0; i < 2 * thousands; i++)
		asm volatile(".rept 500; nop; .endr");
}

static void *spin(void *unused)
{
	pthread_barrier_wait(&all_started);
	for (;;)
		nops(1000);
	return NULL;
}

static void *rest(void *unused)
{
	pause();
	return NULL;
}

static void start_threads(int count, void *(*run)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&small, 0);
	while (count--)
		if (pthread_create(&thread, &small, run, NULL))
			errx(1, "pthread_create failed");
	ready();
}

static void runnable(int count)
{
	pthread_barrier_init(&all_started, NULL, count + 1);
	start_threads(count, spin);
	pthread_barrier_wait(&all_started);
	pause();
}

static void asleep(int count)
{
	start_threads(count, rest);
	pause();
}

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* Spins, and prints each stretch of over @least ms in which it had no CPU. */
static void gaps(int least)
{
	ready();
	for (long long last = now_ms(), now;; last = now) {
		nops(100);
		now = now_ms();
		if (now - last > least)
			dprintf(STDOUT_FILENO, "%lld\n", now - last);
	}
}

/* Holds so many MiB, and starts children of half a million instructions. */
static void storm(int mib)
{
	if (mmap(NULL, (size_t)mib << 20, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
		err(1, "mmap");
	ready();
	for (;; wait(NULL)) {
		if (!vfork()) {
			nops(500);
			_exit(0);
		}
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(int number);
	} modes[] = {
		{ "runnable", runnable }, { "asleep", asleep },
		{ "gaps", gaps }, { "storm", storm },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(modes) / sizeof(*modes); i++)
		if (!strcmp(argv[1], modes[i].name))
			modes[i].run(atoi(argv[2]));
	errx(2, "usage: sick_load runnable|asleep|gaps|storm NUMBER");
}
