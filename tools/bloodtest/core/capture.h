/* SPDX-License-Identifier: GPL-2.0 */
/* Taking a checkup of this machine. */
#ifndef BLOODTEST_CAPTURE_H
#define BLOODTEST_CAPTURE_H

#include <poll.h>

#include "core/checkup.h"

#define MIN_WINDOW_NS		(10 * NSEC_PER_MSEC)
#define DEFAULT_WINDOW_NS	NSEC_PER_SEC
#define MAX_WINDOW_NS		(3600 * NSEC_PER_SEC)

struct capture {
	bool kernel;			/* the source is the device, not /proc */
	u64 duration_ns;		/* the longest that the window will be */
	bool open_ended;		/* it lasts as long as a command, with no -d */
	/* Comes with its sizes set. START_CGROUP is the profile's to ask for. */
	struct bloodtest_start start;
	int cgroup_fd;			/* the directory of --cgroup, or -1 */
	struct arena arena;		/* freed when the capture ends */
	void *states[MAX_PARTS];
};

/* Where a part keeps its readings; NULL until it sets them. Can be assigned to. */
#define capture_state(capture, part)	((capture)->states[part_index(part)])

/*
 * Takes one checkup as the settings say, or fails and returns NULL. Nothing of
 * it is left after checkup_free(). A signal to stop ends the window early.
 * Progress is shown on a terminal, for a verb that takes a command.
 */
struct checkup *capture_checkup(void);
/* Waits for the command, if one was run, and returns its exit status; else -1. */
int capture_command_status(void);

/* From now on SIGINT, SIGTERM and SIGHUP only ask to stop. Capturing calls it. */
void catch_stop_signals(void);
bool stop_requested(void);
/*
 * Sleeps until now_ns() reaches @deadline (NOT_MEASURED: never), one of @fds is
 * ready, or a signal comes. Returns how many are ready, 0 at the deadline, or
 * -1 for a signal, which need not be one to stop. Never sleeps once one was.
 */
int wait_until(u64 deadline, struct pollfd *fds, size_t nr_fds);

/* Where cgroup v2 is mounted, or NULL. */
const char *cgroup_mount(void);
/* Opens the directory of a cgroup by its path in a checkup. A descriptor or -errno; silent. */
int cgroup_open(const char *path);

#endif
