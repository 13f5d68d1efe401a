/* SPDX-License-Identifier: GPL-2.0 */
/* Processes and threads that do known work on cue, and what /proc says of them. */
#ifndef SELFTESTS_BLOODTEST_CHILDREN_H
#define SELFTESTS_BLOODTEST_CHILDREN_H

#include <dirent.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common.h"

/* As fork(), with a name for the child, and with its pid chosen unless that is 0. */
static inline pid_t spawn_as(const char *name, pid_t wanted)
{
	struct clone_args args = {
		.exit_signal = SIGCHLD,
		.set_tid = (unsigned long)&wanted,
		.set_tid_size = 1,
	};
	pid_t pid = must(wanted ? syscall(SYS_clone3, &args, sizeof(args)) : fork());

	if (!pid)
		prctl(PR_SET_NAME, name);
	return pid;
}

static inline pid_t spawn(const char *name)
{
	return spawn_as(name, 0);
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, function, argument);
	if (errno)
		die("pthread_create: %m");
	return thread;
}

/* Ends this thread alone, without the unwinding that pthread_exit() does. */
static inline void exit_thread(void)
{
	syscall(SYS_exit, 0);
}

static inline void sleep_forever(void)
{
	for (;;)
		pause();
}

static inline void spin_forever(void)
{
	for (;;)
		spin_briefly();
}

/* Returns the status. */
static inline int reap(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0));
	return status;
}

static inline void kill_and_reap(pid_t pid)
{
	must(kill(pid, SIGKILL));
	reap(pid);
}

/* Waits until all of a child's threads are dead, and leaves it a zombie. */
static inline void wait_for_zombie(pid_t pid)
{
	siginfo_t info;

	must(waitid(P_PID, pid, &info, WEXITED | WNOWAIT));
}

static inline long long rusage_cpu_ns(const struct rusage *usage)
{
	return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * SECOND +
	       (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * US;
}

/* Returns the child's CPU time, with the two roundings of wait4() taken upwards. */
static inline long long reap_cpu_ns(pid_t pid)
{
	struct rusage usage;

	must(wait4(pid, NULL, 0, &usage));
	return rusage_cpu_ns(&usage) + 2 * US;
}

static inline char *task_file(pid_t tid, const char *name)
{
	return text("/proc/%d/task/%d/%s", tid, tid, name);
}

/* Where a column of a stat file begins, numbered as in proc(5); from 3 on. */
static inline char *stat_column(const char *path, int column)
{
	char *at = strrchr(read_file(path), ')');

	while (column-- > 2)
		at = strchr(at, ' ') + 1;
	return at;
}

static inline char state_of(pid_t tid)
{
	return *stat_column(task_file(tid, "stat"), 3);
}

static inline long long cpu_ns_of(pid_t tid)
{
	return read_number(task_file(tid, "schedstat"));
}

/* Of all its threads, dead ones too. */
static inline long long process_cpu_ns(pid_t pid)
{
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock))
		die("pid %d has no clock", pid);
	return clock_ns(clock);
}

/* Waits until it is in that state and off its CPU, so that its figures stand still. */
static inline void wait_for_state(pid_t tid, char state)
{
	wait_until(state_of(tid) == state && *read_file(task_file(tid, "syscall")) != 'r');
}

static inline int count_processes(void)
{
	DIR *proc = opendir("/proc");
	struct dirent *entry;
	int count = 0;

	while ((entry = readdir(proc)))
		count += atoi(entry->d_name) > 0;
	closedir(proc);
	return count;
}

/* If this has not moved, nothing was forked in between. */
static inline long long count_forks(void)
{
	return read_key("/proc/stat", "processes");
}

/* A cue passes one positive number between threads or processes. */
static inline int *new_cue(void)
{
	return map_memory(sizeof(int), MAP_SHARED);
}

static inline void give(int *cue, int value)
{
	__atomic_store_n(cue, value, __ATOMIC_RELEASE);
	syscall(SYS_futex, cue, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static inline int await(int *cue)
{
	while (!__atomic_load_n(cue, __ATOMIC_ACQUIRE))
		syscall(SYS_futex, cue, FUTEX_WAIT, 0, NULL, NULL, 0);
	return *cue;
}

/* Tells the test that this thread has got here, and sleeps until @go. */
static inline void rest(int *resting, int *go)
{
	give(resting, gettid());
	if (!go)
		sleep_forever();
	await(go);
}

/* The other side of rest(). Returns the thread's id. */
static inline pid_t await_rest(int *resting)
{
	pid_t tid = await(resting);

	wait_for_state(tid, 'S');
	return tid;
}

static inline pid_t spawn_sleeper(const char *name)
{
	int *resting = new_cue();

	if (!spawn(name))
		rest(resting, NULL);
	return await_rest(resting);
}

static inline pid_t spawn_spinner(const char *name, int cpu)
{
	int *pinned = new_cue();

	if (!spawn(name)) {
		pin(cpu);
		give(pinned, getpid());
		spin_forever();
	}
	return await(pinned);
}

/* Tasks by the thousand share their maker's memory, which makes them cheap. */
#define LIGHT_PROCESS	(CLONE_VM | CLONE_FS | CLONE_FILES | SIGCHLD)
#define LIGHT_THREAD	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)
#define LIGHT_STACK	1024

static inline int light_sleep(void *unused)
{
	for (;;)
		syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
	return 0;
}

static inline int light_exit(void *unused)
{
	return 0;
}

/* Makes tasks that each run to their exit before the next begins. Pins the caller. */
static inline void run_light_tasks(int count, int flags)
{
	char *stack = map_memory(LIGHT_STACK, MAP_PRIVATE);

	/* An emulator is slow to wake another CPU. */
	pin(sched_getcpu());
	while (count--) {
		pid_t pid = must(clone(light_exit, stack + LIGHT_STACK, flags | CLONE_VFORK, NULL));

		if (flags == LIGHT_PROCESS)
			reap(pid);
	}
}

/* A process named "crowd" that has made this many sleeping tasks. */
static inline pid_t spawn_crowd(int count, int flags)
{
	int *resting = new_cue();
	pid_t pid = spawn("crowd");
	siginfo_t info = {};

	if (!pid) {
		char *stacks = map_memory(count * LIGHT_STACK, MAP_PRIVATE);

		pin(sched_getcpu());
		/* The dynamic linker would overrun so small a stack. */
		syscall(SYS_getpid);
		for (int i = 1; i <= count; i++)
			must(clone(light_sleep, stacks + i * LIGHT_STACK, flags, NULL));
		rest(resting, NULL);
	}
	while (!__atomic_load_n(resting, __ATOMIC_ACQUIRE)) {
		must(waitid(P_PID, pid, &info, WEXITED | WNOHANG));
		if (info.si_pid)
			die("the machine has no room for %d tasks", count);
		sleep_for(20 * MS);
	}
	return await_rest(resting);
}

/* A file with no name in the working directory, for direct I/O. */
static inline int scratch_file(size_t size)
{
	int fd = must(open(".", O_TMPFILE | O_RDWR | O_DIRECT, 0600));

	/* Once its blocks are there, I/O dirties none of the file system's own. */
	must(pwrite(fd, touch_memory(size), size, 0));
	must(fsync(fd));
	return fd;
}

#endif
