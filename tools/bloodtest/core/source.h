/* SPDX-License-Identifier: GPL-2.0 */
/* What capture.c needs of the files behind it. */
#ifndef BLOODTEST_SOURCE_H
#define BLOODTEST_SOURCE_H

#include "core/capture.h"

/* Where the streams about CPUs and tasks come from. The first that opens is used. */
struct data_source {
	int order;
	const char *name;		/* for --source */
	bool kernel;
	/*
	 * Returns its state, or NULL with a short *@reason and the longer *@advice
	 * for when no other source may be tried.
	 */
	void *(*open)(struct capture *capture, const char **reason, const char **advice);
	int (*start)(struct capture *capture, void *state);
	struct container *(*finish)(struct capture *capture, void *state);
	void (*close)(void *state);
};

DECLARE_TABLE(data_source);

#define DEFINE_SOURCE(name) \
	static const struct data_source name; TABLE_ENTRY(data_source, name); \
	static const struct data_source name

/* Its pid, or fail(). */
pid_t command_start(char **argv);
/* Its status as from wait(), or -1 while it runs. */
int command_poll(void);

/* Looks afresh at what is mounted: "v2", "v1", "both" or "none". */
const char *cgroup_survey(void);
/* Checks that --pid and --cgroup name something, and sets capture->cgroup_fd. */
int open_scope(struct capture *capture);

#endif
