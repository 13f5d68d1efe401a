// SPDX-License-Identifier: GPL-2.0
/* The source "kernel": /dev/bloodtest. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/source.h"

#define DEVICE		"/dev/bloodtest"
#define MAX_RETRIES	8

static void *open_device(struct capture *capture, const char **reason, const char **advice)
{
	int *fd = arena_alloc(&capture->arena, 1, sizeof(*fd));

	*fd = open(DEVICE, O_RDONLY | O_CLOEXEC);
	if (*fd >= 0)
		return fd;

	if (errno == EACCES || errno == EPERM) {
		*reason = "no permission for " DEVICE;
		*advice = "run as root on the host, or with CAP_PERFMON and access to that file";
	} else if (errno == EXDEV) {
		*reason = "inside a pid namespace";
		*advice = "run on the host, or in a container that shares its pids";
	} else if (errno != ENOENT && errno != ENODEV && errno != ENXIO) {
		*reason = arena_printf(&capture->arena, "cannot open " DEVICE ": %m");
		*advice = "try again";
	} else if (!access("/sys/class/misc/bloodtest", F_OK)) {
		*reason = "there is no " DEVICE;
		*advice = "this kernel has it, so mount devtmpfs or pass it into the container";
	} else {
		*reason = "no CONFIG_BLOODTEST";
		*advice = "boot a kernel that was built with it";
	}
	return NULL;
}

static int explain_refusal(int error)
{
	switch (error) {
	case EBUSY:
		return fail("too many checkups: %d are running. Wait, or see \"fuser -v %s\"",
			    BLOODTEST_MAX_CHECKUPS, DEVICE);
	case ENOMEM:
		return fail("the kernel has no memory for a checkup; try --source proc");
	default:
		return fail("the kernel refused to start a checkup: %s; try --source proc",
			    strerror(error));
	}
}

static int start_device(struct capture *capture, void *state)
{
	for (int tries = 0; ioctl(*(int *)state, BLOODTEST_IOC_START, &capture->start); tries++) {
		int error = errno, changed = 0;

		for_each_entry(part, part) {
			if (!changed && part->retry && tries < MAX_RETRIES)
				changed = part->retry(capture, error);
		}
		if (changed <= 0)
			return changed ?: explain_refusal(error);
	}
	return 0;
}

static struct container *finish_device(struct capture *capture, void *state)
{
	int fd = *(int *)state;
	u64 size;

	if (!ioctl(fd, BLOODTEST_IOC_FINISH, &size))
		return container_map(fd, size);
	fail("the kernel could not finish the checkup: %m; try --source proc");
	return NULL;
}

static void close_device(void *state)
{
	close(*(int *)state);
}

DEFINE_SOURCE(kernel_source) = {
	.order = 10, .name = "kernel", .kernel = true,
	.open = open_device, .start = start_device, .finish = finish_device, .close = close_device,
};
