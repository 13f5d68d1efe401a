// SPDX-License-Identifier: GPL-2.0
/* The kernel's part of a checkup: START, a second, FINISH. Any argument adds the waits. */
#include <err.h>
#include <fcntl.h>
#include <linux/bloodtest.h>
#include <sys/ioctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct bloodtest_start start = {
		.size = sizeof(start), .flags = argc > 1 ? BLOODTEST_START_WAITS : 0,
	};
	int fd = open("/dev/bloodtest", O_RDONLY);
	__u64 size;

	if (fd < 0 || ioctl(fd, BLOODTEST_IOC_START, &start) || sleep(1) ||
	    ioctl(fd, BLOODTEST_IOC_FINISH, &size))
		err(1, "/dev/bloodtest");
	return 0;
}
