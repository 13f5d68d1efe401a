// SPDX-License-Identifier: GPL-2.0
/*
 * Loaded into the tool with LD_PRELOAD, to tell the benchmark where the tool is.
 *
 *   BENCH_MAIN		print the time, in microseconds, just before main()
 *   BENCH_WALK		"start" or "finish": just before that ioctl, write to descriptor 3,
 *			and fail unless the ioctl then takes most of a second
 */
#include <err.h>
#include <linux/bloodtest.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static long long now_us(void)
{
	struct timeval now;

	gettimeofday(&now, NULL);
	return now.tv_sec * 1000000LL + now.tv_usec;
}

static void __attribute__((constructor)) before_main(void)
{
	if (getenv("BENCH_MAIN"))
		dprintf(STDOUT_FILENO, "%lld\n", now_us());
}

int ioctl(int fd, unsigned long request, ...)
{
	const char *walk = getenv("BENCH_WALK");
	long long began = now_us();
	va_list arguments;
	void *argument;
	int result;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);

	if (!walk ||
	    request != (strcmp(walk, "start") ? BLOODTEST_IOC_FINISH : BLOODTEST_IOC_START))
		return syscall(SYS_ioctl, fd, request, argument);

	if (write(3, "", 1) != 1)
		err(1, "descriptor 3");
	result = syscall(SYS_ioctl, fd, request, argument);
	if (!result && now_us() - began < 900000)
		errx(1, "the walk was not preempted");
	return result;
}
