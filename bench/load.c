// SPDX-License-Identifier: GPL-2.0
/*
 * What the benchmark runs on the machine.
 *
 *   load processes N	leave N more processes asleep
 *   load threads N	leave one more process asleep, with N threads
 *   load spin		compute until killed
 *   load compute N	do N rounds of that, and print the nanoseconds taken
 *   load spawn N	fork, exec and exit N times, and print likewise
 *   load wake N	have two processes wake each other N times in all; likewise
 *   load containers N	leave N cgroups, each with ten processes asleep and a mount
 *   load runnable N	keep N threads runnable
 *   load preempt	keep the CPU busy; 1 ms after each byte on the standard
 *			input, take it from all others for a second
 *   load vfork N	with 60,000 mappings, vfork and exec N times; print the time
 *   load occupy N	use N MiB, and make a thousand processes a second
 *   load nothing
 *
 * Those that run until they are killed print a line when they are under way.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STACK_SIZE	512
#define MIB		(1024L * 1024)
#define THREAD		(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* A timed load that has something to set up moves this. */
static long long began;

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
		if (clone(sleep_for_ever, stack, THREAD, NULL) < 0)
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

static void wake(long count)
{
	int there[2], back[2];
	char byte = 0;
	pid_t child;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	child = fork();
	for (; count > 0; count -= 2)
		if ((child && write(there[1], &byte, 1) != 1) ||
		    read(child ? back[0] : there[0], &byte, 1) != 1 ||
		    (!child && write(back[1], &byte, 1) != 1))
			err(1, "a pipe failed");
	if (!child)
		_exit(0);
}

static char *numbered(const char *format, long number)
{
	char *text;

	if (asprintf(&text, format, number, number) < 0)
		err(1, "asprintf");
	return text;
}

static char *new_directory(const char *format, long number)
{
	char *path = numbered(format, number);

	if (mkdir(path, 0755))
		err(1, "%s", path);
	return path;
}

static void join_cgroup(const char *procs)
{
	int fd = open(procs, O_WRONLY);

	if (fd < 0 || write(fd, "0", 1) != 1 || close(fd))
		err(1, "%s", procs);
}

/* In the current directory. Of the mounts, a third each are overlays, tmpfs and binds. */
static void containers(long count)
{
	char *image = new_directory("image", 0);

	for (long i = 0; i < count; i++) {
		char *at = new_directory("mount%ld", i);
		int failed;

		if (i % 3 == 0) {
			new_directory("upper%ld", i);
			new_directory("work%ld", i);
			failed = mount("overlay", at, "overlay", 0,
				       numbered("lowerdir=image,upperdir=upper%ld,workdir=work%ld",
						i));
		} else if (i % 3 == 1) {
			failed = mount("shm", at, "tmpfs", 0, "size=64M");
		} else {
			failed = mount(image, at, NULL, MS_BIND, NULL);
		}
		if (failed)
			err(1, "%s", at);

		new_directory("/sys/fs/cgroup/host/%ld", i);
		join_cgroup(numbered("/sys/fs/cgroup/host/%ld/cgroup.procs", i));
		processes(10);
	}
}

/* Under -icount this takes as long as any other code, and QEMU has nothing to do for it. */
static void pass_time(long microseconds)
{
	for (long i = 0; i < 2 * microseconds; i++)
		asm volatile(".rept 497; nop; .endr");
}

static void under_way(void)
{
	if (write(STDOUT_FILENO, "\n", 1) != 1)
		err(1, "write");
}

static int stay_runnable(void *unused)
{
	for (;;)
		pass_time(1000);
	return 0;
}

/* The threads inherit real-time priority, so none runs until all are made and lose it. */
static void runnable(long count)
{
	char *stack = malloc(count * STACK_SIZE);
	pid_t *tids = calloc(count, sizeof(*tids));

	if (!stack || !tids || sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "runnable");
	for (long i = 0; i < count; i++)
		tids[i] = clone(stay_runnable, stack + (i + 1) * STACK_SIZE, THREAD, NULL);
	for (long i = 0; i < count; i++)
		if (sched_setscheduler(tids[i], SCHED_OTHER, &(struct sched_param){}))
			err(1, "thread %ld", i);
	under_way();
	sleep_for_ever(NULL);
}

static void *preempt_on_cue(void *unused)
{
	char cue;

	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 99 }))
		err(1, "SCHED_FIFO");
	under_way();
	while (read(STDIN_FILENO, &cue, 1) == 1) {
		usleep(1000);
		pass_time(1000000);
	}
	return NULL;
}

static void preempt(long unused)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, preempt_on_cue, NULL))
		errx(1, "pthread_create");
	stay_runnable(NULL);
}

/* The child runs @program, or with none just exits. */
static void vfork_and_wait(const char *program)
{
	pid_t pid = vfork();
	int status;

	if (!pid)
		_exit(program && execl(program, "load", "nothing", NULL));
	if (waitpid(pid, &status, 0) != pid || status)
		errx(1, "a child failed");
}

/* The program is static, so that the spawn is as cheap as any, and hides the least. */
static void vfork_from_many_mappings(long count)
{
	const char *program = "/bin/static-load";
	int fd = open(program, O_RDONLY | O_CLOEXEC);

	for (int i = 0; i < 60000; i++)
		if (mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED)
			err(1, "mmap");
	began = now_ns();
	while (count--)
		vfork_and_wait(program);
}

static void *new_memory(long size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

/* The last 2 MiB come and go each second, so others can take them meanwhile. */
static void occupy(long mebibytes)
{
	new_memory((mebibytes - 2) * MIB);
	under_way();
	for (;;) {
		munmap(new_memory(2 * MIB), 2 * MIB);
		for (int i = 0; i < 1000; i++) {
			vfork_and_wait(NULL);
			pass_time(950);
		}
	}
}

static void nothing(long unused)
{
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
	{ "wake", wake, 1 },
	{ "containers", containers, 0 },
	{ "runnable", runnable, 0 },
	{ "preempt", preempt, 0 },
	{ "vfork", vfork_from_many_mappings, 1 },
	{ "occupy", occupy, 0 },
	{ "nothing", nothing, 0 },
	{}
};

int main(int argc, char **argv)
{
	for (int i = 0; argc > 1 && loads[i].name; i++) {
		if (strcmp(argv[1], loads[i].name))
			continue;

		began = now_ns();
		loads[i].run(argc > 2 ? atol(argv[2]) : 0);
		if (loads[i].timed)
			printf("%lld\n", now_ns() - began);
		return 0;
	}
	errx(2, "no such load");
}
