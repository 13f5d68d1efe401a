// SPDX-License-Identifier: GPL-2.0
/*
 * Throttling, pressure and limits of the busy cgroups (v2).
 *
 * Nobody knows at the start which will be busy, so the counters of each are
 * read then, from the top down. At the end, one that used no CPU and waited for
 * nothing is passed over with all that is below it.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/probes/probe.h"

#define MAX_CGROUPS	1024

enum {
	USAGE = 1, PERIODS, THROTTLED, THROTTLED_US, CPU_SOME, MEMORY_SOME, IO_SOME,
	HITS, OOM_KILLS, MEMORY, MEMORY_LIMIT, PIDS, PIDS_LIMIT, IO_LIMITS,
};

/* False also for "max". */
static bool number_at(struct files *files, int directory, const char *name, u64 *value)
{
	char *text = read_text_at(files, directory, name);

	return text && take_number(&text, value);
}

static bool moved(const struct row *row, const struct row *old, int counter)
{
	return row->counter[counter] != (old && old->id == row->id ? old->counter[counter] : 0);
}

static void read_limits(struct files *files, int directory, struct row *row,
			const struct row *old)
{
	u64 high = UINT64_MAX, most = UINT64_MAX, used;
	char *text;

	number_at(files, directory, "memory.high", &high);
	number_at(files, directory, "memory.max", &most);
	most = min(high, most);
	if (most != UINT64_MAX && number_at(files, directory, "memory.current", &used)) {
		row_set(row, MEMORY, used);
		row_set(row, MEMORY_LIMIT, most);
	}
	if (number_at(files, directory, "pids.max", &most) &&
	    number_at(files, directory, "pids.current", &used)) {
		row_set(row, PIDS, used);
		row_set(row, PIDS_LIMIT, most);
	}
	text = moved(row, old, IO_SOME) ? read_text_at(files, directory, "io.max") : NULL;
	while (text && take_line(&text))
		row_set(row, IO_LIMITS, row->counter[IO_LIMITS] + 1);
}

/* Returns false for one that turned out to be quiet. */
static bool read_cgroup(struct files *files, int directory, struct row *row, struct rows *before)
{
	static const struct key cpu[] = {
		{ "usage_usec", USAGE }, { "nr_periods", PERIODS },
		{ "nr_throttled", THROTTLED }, { "throttled_usec", THROTTLED_US }, {}
	};
	static const struct key events[] = {
		{ "high", HITS }, { "max", HITS }, { "oom_kill", OOM_KILLS }, {}
	};
	const struct row *old = before ? rows_find(before, row->subject) : NULL;

	row_set(row, ROW_TIME, now_ns());
	parse_keys(read_text_at(files, directory, "cpu.stat"), cpu, row);
	parse_pressure(read_text_at(files, directory, "memory.pressure"), row, MEMORY_SOME, 0);
	parse_pressure(read_text_at(files, directory, "io.pressure"), row, IO_SOME, 0);
	parse_pressure(read_text_at(files, directory, "cpu.pressure"), row, CPU_SOME, 0);
	if (before && !moved(row, old, USAGE) && !moved(row, old, CPU_SOME) &&
	    !moved(row, old, MEMORY_SOME) && !moved(row, old, IO_SOME))
		return false;

	parse_keys(read_text_at(files, directory, "memory.events.local"), events, row);
	if (before)
		read_limits(files, directory, row, old);
	/* Without a quota, there is nothing to say about throttling. */
	if (before && !moved(row, old, PERIODS))
		row->have &= ~(OF(PERIODS) | OF(THROTTLED_US));
	return true;
}

/* Takes over @directory. */
static void queue_children(struct rows *rows, int directory, const char *parent)
{
	DIR *listing = fdopendir(directory);
	char path[PATH_MAX];
	struct dirent *entry;

	if (!listing) {
		close(directory);
		rows->partial = true;
		return;
	}
	while ((entry = readdir(listing))) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		if (rows->count >= MAX_CGROUPS ||
		    snprintf(path, sizeof(path), "%s/%s", parent[1] ? parent : "",
			     entry->d_name) >= (int)sizeof(path))
			rows->partial = true;
		else
			rows_add(rows, path);
	}
	closedir(listing);
}

static void visit(struct files *files, int top, struct rows *rows, size_t index,
		  struct rows *before)
{
	struct row *row = &rows->list[index];
	int directory = openat(top, index ? row->subject + 1 : ".",
			       O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool busy = true;
	struct stat status;

	if (directory < 0)
		return;
	if (fstat(directory, &status)) {
		close(directory);
		return;
	}
	row->id = status.st_ino;
	/* The real root is the machine. In a container, the top is a cgroup like any other. */
	if (index || !faccessat(directory, "cgroup.type", F_OK, 0))
		busy = read_cgroup(files, directory, row, before);
	if (!busy)
		row->have = 0;
	if (busy && status.st_nlink != 2)
		queue_children(rows, directory, row->subject);
	else
		close(directory);
}

static void read_cgroups(struct files *files, struct rows *rows, struct rows *before)
{
	int top = files->cgroups ? open(files->cgroups, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	if (top < 0) {
		rows->failure = "cgroup v2 is not mounted";
		return;
	}
	/* The rows are also the queue of those still to be visited. */
	rows_add(rows, "/");
	for (size_t index = 0; index < rows->count; index++)
		visit(files, top, rows, index, before);
	close(top);
	if (before && before->partial)
		rows->partial = true;
}

static const struct {
	const char *controller;
	enum metric_id first, last;
} needs[] = {
	{ "cpu", METRIC_CGROUP_THROTTLED, METRIC_CGROUP_THROTTLED_TIME },
	{ "memory", METRIC_CGROUP_MEMORY_USED, METRIC_CGROUP_MEMORY_HITS },
	{ "memory", METRIC_CGROUP_OOM_KILLS, METRIC_CGROUP_OOM_KILLS },
	{ "io", METRIC_CGROUP_IO_LIMITS, METRIC_CGROUP_IO_LIMITS },
	{ "pids", METRIC_CGROUP_PIDS_USED, METRIC_CGROUP_PIDS_USED },
};

/* No result would read as "no cgroup has that trouble", so say what could not be seen. */
static void add_gaps(struct files *files, struct readings *readings, struct rows *after)
{
	const char *controllers, *reason;
	char *text;

	if (after->failure)
		return;
	text = read_text_at(files, AT_FDCWD,
			    arena_printf(files->arena, "%s/cgroup.controllers", files->cgroups));
	controllers = arena_printf(files->arena, " %s ", text ? take_line(&text) ?: "" : "");

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
		if (!strstr(controllers, arena_printf(files->arena, " %s ", needs[i].controller)))
			reason = arena_printf(files->arena, "no %s controller in cgroup v2",
					      needs[i].controller);
		else if (after->partial)
			reason = arena_printf(files->arena, "beyond the top %d", MAX_CGROUPS);
		else
			continue;
		for (enum metric_id id = needs[i].first; id <= needs[i].last; id++)
			readings_add_missing(readings, id, NULL, reason);
	}
	if (!readings_find(readings, METRIC_CPU_PRESSURE)) {
		readings_add_missing(readings, METRIC_CGROUP_CPU_PRESSURE, NULL, NO_PRESSURE);
		readings_add_missing(readings, METRIC_CGROUP_MEMORY_PRESSURE, NULL, NO_PRESSURE);
		readings_add_missing(readings, METRIC_CGROUP_IO_PRESSURE, NULL, NO_PRESSURE);
	}
}

#define STALL	(FORMULA_OPTIONAL | FORMULA_SHARE)
#define EVENTS	(FORMULA_OPTIONAL | FORMULA_NONZERO)
#define LIMIT	(FORMULA_OPTIONAL | FORMULA_LEVEL | FORMULA_NEEDS_BASE)

static const struct formula cgroup_formulas[] = {
	{ METRIC_CGROUP_THROTTLED, OF(THROTTLED), 1, OF(PERIODS), FORMULA_OPTIONAL },
	{ METRIC_CGROUP_THROTTLED_TIME, OF(THROTTLED_US), 1000, OF(ROW_TIME), FORMULA_OPTIONAL },
	{ METRIC_CGROUP_CPU_PRESSURE, OF(CPU_SOME), 1000, OF(ROW_TIME), STALL },
	{ METRIC_CGROUP_MEMORY_PRESSURE, OF(MEMORY_SOME), 1000, OF(ROW_TIME), STALL },
	{ METRIC_CGROUP_IO_PRESSURE, OF(IO_SOME), 1000, OF(ROW_TIME), STALL },
	{ METRIC_CGROUP_MEMORY_HITS, OF(HITS), 1, OF(ROW_TIME), EVENTS },
	{ METRIC_CGROUP_OOM_KILLS, OF(OOM_KILLS), 1, 0, EVENTS },
	{ METRIC_CGROUP_MEMORY_USED, OF(MEMORY), 1, OF(MEMORY_LIMIT), LIMIT },
	{ METRIC_CGROUP_PIDS_USED, OF(PIDS), 1, OF(PIDS_LIMIT), LIMIT },
	{ METRIC_CGROUP_IO_LIMITS, OF(IO_LIMITS), 1, 0, LIMIT },
};

const struct probe cgroup_probe = {
	.read = read_cgroups,
	.finish = add_gaps,
	.from_zero = true,
	PROBE_FORMULAS(cgroup_formulas),
};
