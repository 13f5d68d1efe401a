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

#include "vitals/probe.h"

#define MAX_CGROUPS	1024

enum {
	USAGE = 1, PERIODS, THROTTLED, THROTTLED_US, CPU_SOME, MEMORY_SOME, IO_SOME,
	HITS, OOM_KILLS, MEMORY, MEMORY_LIMIT, PIDS, PIDS_LIMIT, IO_LIMITS,
};

/* False also for "max". */
static bool number_at(struct reader *reader, int directory, const char *name, u64 *value)
{
	char *text = read_text_at(reader, directory, name);

	return text && take_number(&text, value);
}

static bool moved(const struct row *row, const struct row *old, int counter)
{
	return row->counter[counter] != (old && old->id == row->id ? old->counter[counter] : 0);
}

static void read_limits(struct reader *reader, int directory, struct row *row,
			const struct row *old)
{
	u64 high = UINT64_MAX, most = UINT64_MAX, used;
	char *text;

	number_at(reader, directory, "memory.high", &high);
	number_at(reader, directory, "memory.max", &most);
	most = min(high, most);
	if (most != UINT64_MAX && number_at(reader, directory, "memory.current", &used)) {
		row_set(row, MEMORY, used);
		row_set(row, MEMORY_LIMIT, most);
	}
	if (number_at(reader, directory, "pids.max", &most) &&
	    number_at(reader, directory, "pids.current", &used)) {
		row_set(row, PIDS, used);
		row_set(row, PIDS_LIMIT, most);
	}
	text = moved(row, old, IO_SOME) ? read_text_at(reader, directory, "io.max") : NULL;
	while (text && take_line(&text))
		row_set(row, IO_LIMITS, row->counter[IO_LIMITS] + 1);
}

/* Returns false for one that turned out to be quiet. */
static bool read_cgroup(struct reader *reader, int directory, struct row *row, struct rows *before)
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
	parse_keys(read_text_at(reader, directory, "cpu.stat"), cpu, row);
	parse_pressure(read_text_at(reader, directory, "memory.pressure"), row, MEMORY_SOME, 0);
	parse_pressure(read_text_at(reader, directory, "io.pressure"), row, IO_SOME, 0);
	parse_pressure(read_text_at(reader, directory, "cpu.pressure"), row, CPU_SOME, 0);
	if (before && !moved(row, old, USAGE) && !moved(row, old, CPU_SOME) &&
	    !moved(row, old, MEMORY_SOME) && !moved(row, old, IO_SOME))
		return false;

	parse_keys(read_text_at(reader, directory, "memory.events.local"), events, row);
	if (before)
		read_limits(reader, directory, row, old);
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

static void visit(struct reader *reader, int top, struct rows *rows, size_t index,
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
		busy = read_cgroup(reader, directory, row, before);
	if (!busy)
		row->have = 0;
	if (busy && status.st_nlink != 2)
		queue_children(rows, directory, row->subject);
	else
		close(directory);
}

static void read_cgroups(struct reader *reader, struct rows *rows, struct rows *before)
{
	int top = reader->cgroups ? open(reader->cgroups, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	if (top < 0) {
		rows->failure = "cgroup v2 is not mounted";
		return;
	}
	/* The rows are also the queue of those still to be visited. */
	rows_add(rows, "/");
	for (size_t index = 0; index < rows->count; index++)
		visit(reader, top, rows, index, before);
	close(top);
	if (before && before->partial)
		rows->partial = true;
}

static const struct {
	const char *controller;
	enum test_id first, last;
} needs[] = {
	{ "cpu", TEST_CGROUP_THROTTLED, TEST_CGROUP_THROTTLED_TIME },
	{ "memory", TEST_CGROUP_MEMORY_USED, TEST_CGROUP_MEMORY_HITS },
	{ "memory", TEST_CGROUP_OOM_KILLS, TEST_CGROUP_OOM_KILLS },
	{ "io", TEST_CGROUP_IO_LIMITS, TEST_CGROUP_IO_LIMITS },
	{ "pids", TEST_CGROUP_PIDS_USED, TEST_CGROUP_PIDS_USED },
};

/* No result would read as "no cgroup has that trouble", so say what could not be seen. */
static void add_gaps(struct reader *reader, struct sheet *sheet, struct rows *after)
{
	const char *controllers, *reason;
	char *text;

	if (after->failure)
		return;
	text = read_text_at(reader, AT_FDCWD,
			    arena_printf(reader->arena, "%s/cgroup.controllers", reader->cgroups));
	controllers = arena_printf(reader->arena, " %s ", text ? take_line(&text) ?: "" : "");

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
		if (!strstr(controllers, arena_printf(reader->arena, " %s ", needs[i].controller)))
			reason = arena_printf(reader->arena, "no %s controller in cgroup v2",
					      needs[i].controller);
		else if (after->partial)
			reason = arena_printf(reader->arena, "beyond the top %d", MAX_CGROUPS);
		else
			continue;
		for (enum test_id id = needs[i].first; id <= needs[i].last; id++)
			sheet_add_missing(sheet, id, NULL, reason);
	}
	if (!sheet_find(sheet, TEST_CPU_PRESSURE)) {
		sheet_add_missing(sheet, TEST_CGROUP_CPU_PRESSURE, NULL, NO_PRESSURE);
		sheet_add_missing(sheet, TEST_CGROUP_MEMORY_PRESSURE, NULL, NO_PRESSURE);
		sheet_add_missing(sheet, TEST_CGROUP_IO_PRESSURE, NULL, NO_PRESSURE);
	}
}

#define STALL	(RULE_OPTIONAL | RULE_SHARE)
#define EVENTS	(RULE_OPTIONAL | RULE_NONZERO)
#define LIMIT	(RULE_OPTIONAL | RULE_LEVEL | RULE_NEEDS_BASE)

static const struct rule cgroup_rules[] = {
	{ TEST_CGROUP_THROTTLED, OF(THROTTLED), 1, OF(PERIODS), RULE_OPTIONAL },
	{ TEST_CGROUP_THROTTLED_TIME, OF(THROTTLED_US), 1000, OF(ROW_TIME), RULE_OPTIONAL },
	{ TEST_CGROUP_CPU_PRESSURE, OF(CPU_SOME), 1000, OF(ROW_TIME), STALL },
	{ TEST_CGROUP_MEMORY_PRESSURE, OF(MEMORY_SOME), 1000, OF(ROW_TIME), STALL },
	{ TEST_CGROUP_IO_PRESSURE, OF(IO_SOME), 1000, OF(ROW_TIME), STALL },
	{ TEST_CGROUP_MEMORY_HITS, OF(HITS), 1, OF(ROW_TIME), EVENTS },
	{ TEST_CGROUP_OOM_KILLS, OF(OOM_KILLS), 1, 0, EVENTS },
	{ TEST_CGROUP_MEMORY_USED, OF(MEMORY), 1, OF(MEMORY_LIMIT), LIMIT },
	{ TEST_CGROUP_PIDS_USED, OF(PIDS), 1, OF(PIDS_LIMIT), LIMIT },
	{ TEST_CGROUP_IO_LIMITS, OF(IO_LIMITS), 1, 0, LIMIT },
};

const struct probe cgroup_probe = {
	.read = read_cgroups,
	.finish = add_gaps,
	.from_zero = true,
	PROBE_RULES(cgroup_rules),
};
