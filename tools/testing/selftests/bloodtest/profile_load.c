// SPDX-License-Identifier: GPL-2.0
/*
 * Work of a known shape, to be profiled. The arguments are steps, which are
 * taken in turn: see the table at the end. Times are of this thread's CPU
 * clock, and 0 ms is for ever.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS		1000000LL
#define PAGES		64
#define SHARED_BYTES	(32L << 20)

/* Neither inlined, nor merged with another function that has the same body. */
#if __has_attribute(noipa)
#define distinct	__attribute__((noipa))
#else
#define distinct	__attribute__((__noinline__))
#endif
#define inlined		inline __attribute__((__always_inline__))
#define keep(value)	({ asm("" : : "r"(value) : "memory"); })

static char **rest;

/* Leaves out long gaps, in which a hypervisor ran something else and nothing was sampled. */
static long long cpu_ns(void)
{
	static long long last, sum;
	struct timespec now;
	long long step;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	step = now.tv_sec * 1000 * MS + now.tv_nsec - last;
	last += step;
	sum += step < 2 * MS ? step : 2 * MS;
	return sum;
}

static long long after(long ms)
{
	return ms ? cpu_ns() + ms * MS : __LONG_LONG_MAX__;
}

/* Long enough that reading the clock is a small part. */
static inlined void loop(void)
{
	for (int i = 0; i < 50000; i++)
		keep(i);
}

#define SPINNER(name) \
static distinct void name(long long end) \
{ \
	while (cpu_ns() < end) \
		loop(); \
}

SPINNER(sixty)
SPINNER(thirty)
SPINNER(ten)
SPINNER(spin_here)

static distinct void spin(long ms)
{
	spin_here(after(ms));
	keep(ms);	/* no tail call: the tests look for this frame */
}

static distinct void split(long rounds)
{
	for (long long began = cpu_ns(); rounds--; began += 20 * MS) {
		sixty(began + 12 * MS);
		thirty(began + 18 * MS);
		ten(began + 20 * MS);
	}
}

static void exec_rest(long unused)
{
	execvp(*rest, rest);
	err(1, "%s", *rest);
}

/* The rest of the arguments is a command, which is run so many times. */
static void repeat(long count)
{
	int status;

	while (count--) {
		if (!fork())
			exec_rest(0);
		if (wait(&status) < 0 || status)
			errx(1, "%s failed", *rest);
	}
	exit(0);
}

static distinct void deep(long levels)
{
	if (levels)
		deep(levels - 1);
	else
		spin(100);
	keep(levels);
}

static void in_libc(long ms)
{
	unsigned int seed = 1;

	for (long long end = after(ms); cpu_ns() < end;)
		for (int i = 0; i < 2000; i++)
			keep(rand_r(&seed));
}

static void in_vdso(long ms)
{
	struct timespec resolution;

	for (long long end = after(ms); cpu_ns() < end;)
		for (int i = 0; i < 2000; i++)
			clock_getres(CLOCK_MONOTONIC, &resolution);
}

static void *map(size_t size, int protection, int flags, int fd)
{
	void *memory = mmap(NULL, size, protection, flags, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

/* It refers to nothing outside itself, so a copy of it runs anywhere. */
static distinct __attribute__((__section__("movable"))) void template(void)
{
	loop();
}

extern char __start_movable[], __stop_movable[];
static char *generated;

/* Prints where the code is, as a perf map would. */
static void generate(long unused)
{
	size_t size = __stop_movable - __start_movable;

	keep(template);
	generated = map(size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	memcpy(generated, __start_movable, size);
	__builtin___clear_cache(generated, generated + size);
	dprintf(STDOUT_FILENO, "%lx %zx\n", (unsigned long)generated, size);
}

static void in_generated(long ms)
{
	for (long long end = after(ms); cpu_ns() < end;)
		((void (*)(void))generated)();
}

static void unmap(long unused)
{
	munmap(generated, __stop_movable - __start_movable);
}

#define FAULTER(name) \
static distinct void name(long count) \
{ \
	long page = sysconf(_SC_PAGESIZE); \
	char *memory = map(PAGES * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1); \
	\
	for (long i = 0; i < count; i++) { \
		if (i % PAGES == 0) \
			madvise(memory, PAGES * page, MADV_DONTNEED); \
		keep(memory[i % PAGES * page]); \
	} \
}

FAULTER(fault_early)
FAULTER(fault_late)

static void naps(long count)
{
	while (count--)
		usleep(200);
}

/* The same pages again and again: the page tables are as large, and the test machine is not. */
static void resident(long megabytes)
{
	int fd = memfd_create("resident", 0);

	if (fd < 0 || fallocate(fd, 0, 0, SHARED_BYTES))
		err(1, "memfd");
	for (long long done = 0; done < (long long)megabytes << 20; done += SHARED_BYTES)
		map(SHARED_BYTES, PROT_READ, MAP_SHARED | MAP_POPULATE, fd);
}

static void descriptors(long count)
{
	struct rlimit limit = { 2 * count, 2 * count };

	if (setrlimit(RLIMIT_NOFILE, &limit))
		err(1, "setrlimit");
	while (count--)
		if (dup(STDIN_FILENO) < 0)
			err(1, "dup");
}

/* Keeps asking for mmap_lock. */
static void remap(long unused)
{
	for (;;) {
		munmap(map(1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1), 1);
		usleep(1000);
	}
}

static void set_name(long unused)
{
	prctl(PR_SET_NAME, *rest++);
}

static void announce(long unused)
{
	dprintf(STDOUT_FILENO, "ready\n");
}

static void idle(long unused)
{
	pause();
}

static const struct step {
	const char *name;
	void (*take)(long number);
} steps[] = {
	{ "spin", spin },			/* =MS in spin_here() */
	{ "split", split },			/* =ROUNDS of 20 ms */
	{ "deep", deep },			/* =LEVELS */
	{ "libc", in_libc },			/* =MS */
	{ "vdso", in_vdso },			/* =MS */
	{ "generate", generate },
	{ "generated", in_generated },		/* =MS */
	{ "unmap", unmap },
	{ "early", fault_early },		/* =FAULTS */
	{ "late", fault_late },			/* =FAULTS */
	{ "naps", naps },			/* =COUNT */
	{ "resident", resident },		/* =MEGABYTES */
	{ "descriptors", descriptors },		/* =COUNT */
	{ "remap", remap },
	{ "name", set_name },			/* NAME */
	{ "ready", announce },
	{ "idle", idle },
	{ "exec", exec_rest },			/* COMMAND... */
	{ "repeat", repeat },			/* =COUNT COMMAND... */
	{ }
};

int main(int argc, char **argv)
{
	for (rest = argv + 1; *rest;) {
		char *number = *rest++, *name = strsep(&number, "=");
		const struct step *step = steps;

		while (step->name && strcmp(step->name, name))
			step++;
		if (!step->name)
			errx(2, "no such step: %s", name);
		step->take(number ? atol(number) : 0);
	}
	return 0;
}
