// SPDX-License-Identifier: GPL-2.0
/* The kernel's part of a checkup and no more: START, a second, FINISH. */
#include <err.h>
#include <fcntl.h>
#include <linux/bloodtest.h>
#include <sys/ioctl.h>
#include <unistd.h>

int main(void)
{
	struct bloodtest_start start = { .size = sizeof(start) };
	int fd = open("/dev/bloodtest", O_RDONLY);
	__u64 size;

	if (fd < 0 || ioctl(fd, BLOODTEST_IOC_START, &start) || sleep(1) ||
	    ioctl(fd, BLOODTEST_IOC_FINISH, &size))
		err(1, "/dev/bloodtest");
	return 0;
}
