// SPDX-License-Identifier: GPL-2.0
/*
 * Workloads that each make a machine sick in one way, until they are killed.
 *
 *	ailment NAME [NUMBER | PATH]
 *
 * The process takes NAME as its own, so that a test knows whom to expect.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <netinet/udp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PORT	7070

static char buffer[FUSE_MIN_READ_BUFFER * 8];

static void spinner(const char *unused)
{
	for (;;)
		asm volatile("");
}

static long cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void __attribute__((__noinline__)) crunch(void)
{
	while (cpu_us() < 20000)
		for (int i = 0; i < 100000; i++)
			asm volatile("");
}

/* Keeps @count children going, each of which works for 20 ms. */
static void dispatcher(const char *count)
{
	for (int running = 0;; running--) {
		for (; running < atoi(count); running++) {
			pid_t child = fork();

			if (child < 0)
				err(1, "fork");
			if (!child) {
				prctl(PR_SET_NAME, "job");
				crunch();
				_exit(0);
			}
		}
		wait(NULL);
	}
}

static void random_reader(const char *unused)
{
	while (getrandom(buffer, sizeof(buffer), 0) > 0)
		;
	err(1, "getrandom");
}

/* Two of these on one CPU do nothing but switch. */
static void yielder(const char *unused)
{
	for (;;)
		sched_yield();
}

/* Goes round and round @mebibytes of memory. */
static void memory_hog(const char *mebibytes)
{
	size_t size = (size_t)atoi(mebibytes) << 20, page = getpagesize();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS |
			    MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	/* A page of zeros would never reach the swap device. */
	for (size_t at = 0;; at = (at + page) % size)
		memory[at] |= 1;
}

static void zombie_maker(const char *count)
{
	for (int i = 0; i < atoi(count); i++)
		if (!fork())
			_exit(0);
	pause();
}

static void fd_leaker(const char *limit)
{
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ atoi(limit), atoi(limit) }))
		err(1, "setrlimit");
	for (;; usleep(10000))
		while (dup(0) >= 0)
			;
}

static struct sockaddr *address(const char *host)
{
	static struct sockaddr_in in = { .sin_family = AF_INET };

	in.sin_port = htons(PORT);
	if (!inet_aton(host, &in.sin_addr))
		errx(1, "%s is not an IPv4 number", host);
	return (struct sockaddr *)&in;
}

static int bound_socket(int type)
{
	int fd = socket(AF_INET, type, 0);

	if (fd < 0 || bind(fd, address("127.0.0.1"), sizeof(struct sockaddr_in)))
		err(1, "bind");
	return fd;
}

/* Each send is cut into packets on the way in, so the softirq has most of the work. */
static void udp_flooder(const char *unused)
{
	int fd = bound_socket(SOCK_DGRAM), segment = 64;

	if (setsockopt(fd, SOL_UDP, UDP_SEGMENT, &segment, sizeof(segment)))
		err(1, "UDP_SEGMENT");
	for (;;)
		sendto(fd, buffer, 8 * segment, 0, address("127.0.0.1"),
		       sizeof(struct sockaddr_in));
}

/* Sends 200 packets of 1000 bytes a second, and makes up for any delay. */
static void sender(const char *host)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	struct timespec next;

	clock_gettime(CLOCK_MONOTONIC, &next);
	for (;;) {
		sendto(fd, buffer, 1000, 0, address(host), sizeof(struct sockaddr_in));
		next.tv_nsec += 5000000;
		next.tv_sec += next.tv_nsec / 1000000000;
		next.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

/* Listens, never accepts, and keeps calling itself. */
static void never_accepts(const char *unused)
{
	if (listen(bound_socket(SOCK_STREAM), 1))
		err(1, "listen");
	for (;; usleep(20000)) {
		int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

		(void)!connect(fd, address("127.0.0.1"), sizeof(struct sockaddr_in));
		close(fd);
	}
}

/* Mounts a file system that takes requests and answers none, so not even SIGKILL ends one. */
static void stalled_fuse(const char *directory)
{
	const struct fuse_in_header *in = (void *)buffer;
	int fd = open("/dev/fuse", O_RDWR);
	struct {
		struct fuse_out_header header;
		struct fuse_init_out init;
	} out = {
		.header.len = sizeof(out),
		.init = { .major = FUSE_KERNEL_VERSION, .minor = FUSE_KERNEL_MINOR_VERSION },
	};

	sprintf(buffer, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", fd);
	if (fd < 0 || mount("stalled_fuse", directory, "fuse", 0, buffer))
		err(1, "mount");
	while (read(fd, buffer, sizeof(buffer)) > 0) {
		out.header.unique = in->unique;
		if (in->opcode == FUSE_INIT && write(fd, &out, sizeof(out)) < 0)
			err(1, "write");
	}
}

#define AILMENT(name)	{ #name, name }

static const struct {
	const char *name;
	void (*run)(const char *argument);
} ailments[] = {
	AILMENT(spinner), AILMENT(dispatcher), AILMENT(random_reader), AILMENT(yielder),
	AILMENT(memory_hog), AILMENT(zombie_maker), AILMENT(fd_leaker), AILMENT(udp_flooder),
	AILMENT(sender), AILMENT(never_accepts), AILMENT(stalled_fuse), {}
};

int main(int argc, char **argv)
{
	for (int i = 0; argc > 1 && ailments[i].name; i++) {
		if (strcmp(argv[1], ailments[i].name))
			continue;
		prctl(PR_SET_NAME, argv[1]);
		ailments[i].run(argc > 2 ? argv[2] : "1");
		return 0;
	}
	errx(2, "usage: ailment NAME [NUMBER | PATH]");
}
