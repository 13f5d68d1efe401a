/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Files, clocks and checks for the tests of the kernel's interfaces. A helper
 * that cannot do its job aborts, which fails the test, so callers need not look.
 */
#ifndef SELFTESTS_BLOODTEST_COMMON_H
#define SELFTESTS_BLOODTEST_COMMON_H

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../kselftest.h"

#define US	1000LL
#define MS	(1000 * US)
#define SECOND	(1000 * MS)
#define KIB	1024LL
#define MIB	(1024 * KIB)

/*
 * How often to repeat a run whose premise was measured not to hold: the work
 * missed the window, or the host stalled the guest. A wrong answer is never a reason.
 */
#define TRIES	8

#define die(format, ...) \
	(fprintf(stderr, "# %s:%d: " format "\n", __FILE__, __LINE__, ##__VA_ARGS__), abort())

static inline long check_call(long result, const char *call, const char *file, int line)
{
	if (result == -1) {
		fprintf(stderr, "# %s:%d: %s: %m\n", file, line, call);
		abort();
	}
	return result;
}

/* The result of a system call that has to work. */
#define must(call) check_call((long)(call), #call, __FILE__, __LINE__)

static inline int errno_of(long result)
{
	return result == -1 ? errno : 0;
}

static inline long long clock_ns(clockid_t clock)
{
	struct timespec time;

	must(clock_gettime(clock, &time));
	return time.tv_sec * SECOND + time.tv_nsec;
}

static inline long long now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline long long own_cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline void sleep_until(long long ns)
{
	struct timespec time = { .tv_sec = ns / SECOND, .tv_nsec = ns % SECOND };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
		;
}

static inline void sleep_for(long long ns)
{
	sleep_until(now() + ns);
}

static inline void poll_again(long long since, const char *condition)
{
	long long waited = now() - since;

	if (waited > 60 * SECOND)
		die("waited a minute for %s", condition);
	sleep_for(MS + waited / 8);
}

#define wait_until(condition)					\
	do {							\
		long long since = now();			\
								\
		while (!(condition))				\
			poll_again(since, #condition);		\
	} while (0)

static inline void spin_briefly(void)
{
	for (int i = 0; i < 20000; i++)
		asm volatile("");
}

/* Uses this much CPU time, nearly all of it in user mode. */
static inline void burn(long long ns)
{
	long long until = own_cpu_ns() + ns;

	while (own_cpu_ns() < until)
		spin_briefly();
}

/* A formatted string, which lasts as long as the test. */
static inline __printf(1, 2) char *text(const char *format, ...)
{
	va_list arguments;
	char *formatted;

	va_start(arguments, format);
	must(vasprintf(&formatted, format, arguments));
	va_end(arguments);
	return formatted;
}

/* The rest of a file, with a NUL after it. */
static inline char *read_rest(int fd, size_t *size)
{
	size_t used = 0, room = 4096, got;
	char *data = malloc(room);

	while (data && (got = must(read(fd, data + used, room - used - 1)))) {
		used += got;
		if (used + 1 == room) {
			room *= 2;
			data = realloc(data, room);
		}
	}
	if (!data)
		die("out of memory");
	data[used] = 0;
	if (size)
		*size = used;
	return data;
}

static inline int open_file(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0)
		die("%s: %m", path);
	return fd;
}

static inline char *read_file(const char *path)
{
	int fd = open_file(path, O_RDONLY);
	char *data = read_rest(fd, NULL);

	close(fd);
	return data;
}

static inline long long read_number(const char *path)
{
	return atoll(read_file(path));
}

/* The number after the key that begins a line, as in /proc/meminfo. */
static inline long long read_key(const char *path, const char *key)
{
	char *line = strstr(text("\n%s", read_file(path)), text("\n%s", key));

	if (!line)
		die("%s has no %s", path, key);
	return atoll(line + 1 + strlen(key));
}

/* Returns 0 or an errno. */
static inline int try_write(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY), error;

	if (fd < 0)
		return errno;
	error = errno_of(write(fd, value, strlen(value)));
	close(fd);
	return error;
}

static inline void write_file(const char *path, const char *value)
{
	errno = try_write(path, value);
	if (errno)
		die("writing %s to %s: %m", value, path);
}

static inline bool exists(const char *path)
{
	return !access(path, F_OK);
}

/* A path in the directory that holds the test. */
static inline char *beside_test(const char *name)
{
	char *self = realpath("/proc/self/exe", NULL);

	if (!self)
		die("/proc/self/exe: %m");
	*strrchr(self, '/') = 0;
	return text("%s/%s", self, name);
}

static inline int possible_cpus(void)
{
	char *list = read_file("/sys/devices/system/cpu/possible");

	return atoi(strchr(list, '-') ? strrchr(list, '-') + 1 : list) + 1;
}

static inline char *cpu_switch(int cpu)
{
	return text("/sys/devices/system/cpu/cpu%d/online", cpu);
}

static inline bool cpu_is_online(int cpu)
{
	return strstr(read_file("/proc/stat"), text("\ncpu%d ", cpu));
}

static inline int last_online_cpu(void)
{
	int cpu = possible_cpus() - 1;

	while (!cpu_is_online(cpu))
		cpu--;
	return cpu;
}

/* In the order of /proc/stat. */
enum { STAT_USER, STAT_NICE, STAT_SYSTEM, STAT_IDLE, STAT_IOWAIT, STAT_IRQ, STAT_SOFTIRQ,
	STAT_STEAL, STAT_GUEST, STAT_GUEST_NICE, STAT_COLUMNS };

static inline long long clock_tick(void)
{
	return SECOND / sysconf(_SC_CLK_TCK);
}

static inline void read_proc_stat(int cpu, long long ns[STAT_COLUMNS])
{
	char *at = strstr(read_file("/proc/stat"), text("\ncpu%d ", cpu));

	if (!at)
		die("cpu%d is offline", cpu);
	at = strchr(at, ' ');
	for (int i = 0; i < STAT_COLUMNS; i++)
		ns[i] = strtoll(at, &at, 10) * clock_tick();
}

static inline void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set));
}

static inline void become_realtime(int priority)
{
	struct sched_param param = { .sched_priority = priority };

	must(sched_setscheduler(0, SCHED_FIFO, &param));
}

/* Zeroed memory; with MAP_SHARED, children see the same. */
static inline void *map_memory(size_t size, int flags)
{
	return (void *)must(mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0));
}

/* New memory that took one fault for each page. */
static inline void *touch_memory(size_t size)
{
	char *memory = map_memory(size, MAP_PRIVATE);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0, page = getpagesize(); at < size; at += page)
		memory[at] = 1;
	return memory;
}

#define STALL_PERIOD	(10 * MS)

/* The milliseconds that all CPUs have lost since take_stalled_ns(). Children share it. */
static int *stalled_ms;

/* Nothing on this machine outranks the thread, so if it wakes late, its CPU did not run. */
static inline void *count_stalls(void *cpu)
{
	pin((long)cpu);
	become_realtime(sched_get_priority_max(SCHED_FIFO));
	for (;;) {
		long long due = now() + STALL_PERIOD;

		sleep_until(due);
		__atomic_add_fetch(stalled_ms, (now() - due) / MS, __ATOMIC_RELAXED);
	}
	return NULL;
}

/* Starts to measure for how long the host of a virtual machine keeps its CPUs waiting. */
static inline void watch_for_stalls(void)
{
	pthread_t thread;

	stalled_ms = map_memory(sizeof(*stalled_ms), MAP_SHARED);
	for (long cpu = 0, nr_cpus = possible_cpus(); cpu < nr_cpus; cpu++)
		if (cpu_is_online(cpu) && pthread_create(&thread, NULL, count_stalls, (void *)cpu))
			die("cannot start a thread");
}

/* Returns the time lost since the last call. */
static inline long long take_stalled_ns(void)
{
	/* A stall is counted only once it is over. */
	sleep_for(2 * STALL_PERIOD);
	return __atomic_exchange_n(stalled_ms, 0, __ATOMIC_RELAXED) * MS;
}

/* Whether to repeat a run: it lost more than @limit, and was not the last of TRIES. */
static inline bool repeat_for_stall(long long limit, int *tries)
{
	long long stalled = take_stalled_ns();

	if (stalled <= limit)
		return false;
	fprintf(stderr, "# the host stalled the guest for %lld ms\n", stalled / MS);
	return ++*tries < TRIES;
}

static inline bool all_zero(const char *data, size_t size)
{
	return !size || (!data[0] && !memcmp(data, data + 1, size - 1));
}

#endif
