// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a large machine of a small one, in the current directory.
 *
 *   sick_limits_load cgroups N SLEEPERS	1 to N, each with so many processes asleep in it
 *   sick_limits_load tmpfs N		mounted on 1 to N
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void put_to_sleep_in(const char *cgroup, int count)
{
	int fd = open(cgroup, O_RDONLY | O_DIRECTORY);
	struct clone_args args = {
		.flags = CLONE_INTO_CGROUP | CLONE_FILES, .exit_signal = SIGCHLD, .cgroup = fd,
	};

	while (count--) {
		pid_t pid = syscall(SYS_clone3, &args, sizeof(args));

		if (pid < 0)
			err(1, "clone3");
		while (!pid)
			pause();
	}
	close(fd);
}

int main(int argc, char **argv)
{
	char name[16];

	if (argc != (argc > 1 && !strcmp(argv[1], "cgroups") ? 4 : 3))
		errx(2, "usage: sick_limits_load cgroups N SLEEPERS | tmpfs N");
	for (int i = 1; i <= atoi(argv[2]); i++) {
		snprintf(name, sizeof(name), "%d", i);
		if (mkdir(name, 0755))
			err(1, "mkdir %s", name);
		if (argc == 4)
			put_to_sleep_in(name, atoi(argv[3]));
		else if (mount("none", name, "tmpfs", 0, "size=64k"))
			err(1, "mount %s", name);
	}
	return 0;
}
