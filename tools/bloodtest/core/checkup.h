/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A checkup, as the tool holds it, and the parts that make it up.
 *
 *	capture -> container -> each part's model -> formats
 *
 * A model is loaded from the container and the options alone, never from the
 * machine, so a saved checkup reads just as the live one did.
 */
#ifndef BLOODTEST_CHECKUP_H
#define BLOODTEST_CHECKUP_H

#include <stdio.h>

#include "core/container.h"
#include "core/table.h"

#define MAX_PARTS	24

struct capture;
struct json;
struct process;

/* The stream "checkup": where and how it was taken. Any text may be NULL. */
struct about {
	const char *source;		/* "kernel" or "proc" */
	const char *source_reason;	/* why not the kernel */
	const char *hostname;
	const char *release;
	const char *machine;		/* "x86_64" */
	const char *tool_version;
	s32 utc_offset;			/* seconds east, where it was taken */
	u64 asked_ns;			/* the longest that the window was to be */
	const char *ended_by;		/* "time", "signal" or "command" */
	u32 tool_pid;
	u32 command_pid;		/* or 0 */
	u32 command_status;		/* as from wait(), if it ended the window */
	u32 scope_pid;			/* --pid, or 0 */
	const char *scope_cgroup;	/* --cgroup */
	const char *cgroups;		/* what was mounted: "v2", "v1", "both" or "none" */
};

extern const struct layout about_layout;

struct checkup {
	struct container *container;
	struct arena *arena;		/* the container's: models live here */
	struct about about;		/* the scope is as this run's options changed it */
	bool from_proc;			/* no exits, and nothing that needs perf */
	u64 window_ns;			/* as measured; never 0 */
	bool ran_long;			/* well over what was asked */
	u64 cost_ns;			/* the tool's own CPU time, or NOT_MEASURED */
	const struct accounts *accounts;	/* see accounting/accounts.h */
	void *models[MAX_PARTS];
};

/*
 * A slice of a checkup. Each operation is optional, and is called for every
 * part by rising order. Those that return int give 0 or fail().
 *
 * Taking a checkup:	prepare, before, START (retry), the window, FINISH, after;
 *			then add and load for one part after the other, so that
 *			add can use the models of earlier parts; then cleanup.
 * Reading one:		load.
 */
struct part {
	int order;			/* ORDER_*, or near one */
	const char *name;

	/* Adjusts capture->start. Is called for either source: see capture->kernel. */
	int (*prepare)(struct capture *capture);
	/*
	 * START was refused with the errno @error. Returns 1 after changing the
	 * request, 0 to leave it to others, or fail().
	 */
	int (*retry)(struct capture *capture, int error);
	/* Readings at the window's edges. Be quick; slow work belongs in add. */
	void (*before)(struct capture *capture);
	void (*after)(struct capture *capture);
	/* Adds streams to checkup->container. */
	int (*add)(struct capture *capture, struct checkup *checkup);
	/* Frees what is in no arena. Is called even after a failure, however early. */
	void (*cleanup)(struct capture *capture);

	/* Its streams may be absent, and may hold any values at all. */
	int (*load)(struct checkup *checkup);
	/* Frees what is in no arena. Is called only if the part has set a model. */
	void (*unload)(struct checkup *checkup);

	/* Adds keys to the top object, or to that of a process. */
	void (*json)(struct json *json, const struct checkup *checkup);
	void (*json_process)(struct json *json, const struct checkup *checkup,
			     const struct process *process);
	/* The function in which these processes, taken together, spent most; or NULL. */
	const char *(*hottest)(const struct checkup *checkup, struct process *const *processes,
			       size_t count);
};

#define ORDER_ACCOUNTS	100
#define ORDER_PROFILE	200
#define ORDER_COUNTERS	300
#define ORDER_STUCK	400
#define ORDER_VITALS	500
#define ORDER_FINDINGS	600
#define ORDER_COST	900

DECLARE_TABLE(part);

/* DEFINE_PART(vitals_part) = { .order = ORDER_VITALS, ... }; it is not static. */
#define DEFINE_PART(name) \
	extern const struct part name; TABLE_ENTRY(part, name); const struct part name

size_t part_index(const struct part *part);

/* Where a part keeps its model; NULL until it sets one. Can be assigned to. */
#define checkup_model(checkup, part)	((checkup)->models[part_index(part)])

/* Takes over @container, even if it fails. These two fail() and return NULL. */
struct checkup *checkup_load(struct container *container);
struct checkup *checkup_read(const char *path);
/* As checkup_load(), but with a @capture, each part adds its streams first. */
struct checkup *checkup_build(struct container *container, struct capture *capture);
/* The bytes of a saved file. Errors in writing to @out are the caller's to find. */
int checkup_write(FILE *out, const struct checkup *checkup);
/* Atomically, with mode 0600; see save.h. */
int checkup_save(const struct checkup *checkup, const char *path);
void checkup_free(struct checkup *checkup);

/* The first answer that a part gives, or NULL. */
const char *checkup_hottest(const struct checkup *checkup, struct process *const *processes,
			    size_t count);
/* "2026-12-25 10:14:03": when it began, by the clock of the machine that took it. */
const char *checkup_time(const struct checkup *checkup);

/* Records lost: one entry for each name of a stream, in order of name. */
struct dropped {
	const char *stream;
	u64 count;
	bool overwritten;
};

const struct dropped *checkup_dropped(const struct checkup *checkup, size_t *count);

#endif
