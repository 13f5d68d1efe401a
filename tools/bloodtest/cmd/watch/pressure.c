// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "capture/capture.h"
#include "cmd/watch/pressure.h"

/* The shortest that the kernel gives to a user without CAP_SYS_RESOURCE. */
#define TRIGGER_WINDOW_US	2000000

static const char * const resources[] = { "cpu", "memory", "io" };

static int add_trigger(struct triggers *triggers, int dir, const char *file, unsigned int percent)
{
	int fd = openat(dir, file, O_RDWR | O_CLOEXEC), length;
	char request[32];

	if (fd < 0)
		return -errno;
	triggers->fds[triggers->count++] = (struct pollfd){ .fd = fd, .events = POLLPRI };
	length = snprintf(request, sizeof(request), "some %u %u",
			  TRIGGER_WINDOW_US / 100 * percent, TRIGGER_WINDOW_US);
	/* The kernel overwrites the last byte with a NUL. */
	return write_all(fd, request, length + 1);
}

static int refused(int error)
{
	if (error == ENOENT || error == EOPNOTSUPP)
		return fail("--on-pressure needs PSI: CONFIG_PSI and psi=1. Or use --every");
	return fail("--on-pressure: cannot set a PSI trigger: %s. Run as root, or use --every",
		    strerror(error));
}

int triggers_open(struct triggers *triggers, const char *cgroup, unsigned int percent)
{
	int dir = cgroup ? cgroup_open(cgroup) : AT_FDCWD, error = 0;
	char file[32];

	if (cgroup && dir < 0)
		return fail("--on-pressure: cannot open the cgroup %s: %s", cgroup, strerror(-dir));
	for (size_t i = 0; i < ARRAY_SIZE(resources) && !error; i++) {
		snprintf(file, sizeof(file), cgroup ? "%s.pressure" : "/proc/pressure/%s",
			 resources[i]);
		error = add_trigger(triggers, dir, file, percent);
	}
	if (cgroup)
		close(dir);
	if (!error)
		return 0;
	triggers_close(triggers);
	return refused(-error);
}

void triggers_close(struct triggers *triggers)
{
	while (triggers->count)
		close(triggers->fds[--triggers->count].fd);
}

int triggers_wait(struct triggers *triggers, u64 deadline)
{
	while (wait_until(deadline, triggers->fds, triggers->count) < 0)
		if (stop_requested())
			return 0;

	/* A dead trigger is always ready: going on would be a busy loop. */
	for (size_t i = 0; i < triggers->count; i++)
		if (triggers->fds[i].revents & (POLLERR | POLLNVAL))
			return fail("the PSI trigger for %s is gone: was its cgroup removed?",
				    resources[i]);
	return 0;
}
