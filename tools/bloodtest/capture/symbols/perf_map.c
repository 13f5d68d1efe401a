// SPDX-License-Identifier: GPL-2.0
/* /tmp/perf-PID.map, in which a JIT lists its code: "START SIZE NAME" a line. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/symbols/symbols.h"

/* A file's time is taken at the last tick, and so can be this much behind. */
#define FILE_TIME_LAG_NS	(20 * NSEC_PER_MSEC)

/* Keeps the start of a long line. One with no end is still being written. */
static bool read_line(FILE *map, char *line, size_t size)
{
	size_t length = 0;
	int c;

	while ((c = getc_unlocked(map)) != EOF && c != '\n')
		if (length < size - 1)
			line[length++] = c;
	line[length] = '\0';
	return c != EOF;
}

static bool take_hex(char **text, u64 *value)
{
	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*value = strtoull(*text, text, 16);
	if (errno || !isblank((unsigned char)**text))
		return false;
	*text += strspn(*text, " \t");
	return true;
}

/*
 * A JIT uses addresses again, and appends a line when it does. If the map was
 * @settled before the first sample, the last line for an address is the truth.
 * Otherwise nothing says which one a sample ran, and the address gets no name.
 */
void perf_map_parse(FILE *map, bool settled, const struct code *code, char **names)
{
	char line[2 * CODE_MAX_NAME];
	u64 start, size;

	while (read_line(map, line, sizeof(line))) {
		char *name = line;

		if (!take_hex(&name, &start) || !take_hex(&name, &size) || !*name)
			continue;
		for (size_t i = code_first_place(code, start);
		     i < code->nr_places && code->places[i] - start < size; i++) {
			if (settled || !names[i]) {
				free(names[i]);
				names[i] = strdup(name);
			} else if (strcmp(names[i], name)) {
				*names[i] = '\0';
			}
		}
	}
}

/* The pid that a process knows itself by. */
static u32 own_pid(u32 pid)
{
	char line[512];
	FILE *status;

	snprintf(line, sizeof(line), "/proc/%u/status", pid);
	status = fopen(line, "re");
	if (!status)
		return pid;
	while (read_line(status, line, sizeof(line)))
		if (!strncmp(line, "NSpid:\t", 7))
			pid = strtoul(strrchr(line, '\t'), NULL, 10);
	fclose(status);
	return pid;
}

/* Anybody can write to /tmp, and the map of an earlier holder of the pid stays there. */
static bool is_its_own(const struct code *code, const struct stat *stat)
{
	return (stat->st_uid == code->uid || stat->st_uid == 0) && stat->st_nlink == 1 &&
	       timespec_ns(&stat->st_mtim) + FILE_TIME_LAG_NS >= code->born_ns;
}

void perf_map_names(const struct code *code, char **names)
{
	int root = code->alive ? open_root(code->pid) : -1;
	u32 pid = code->pid;
	struct stat stat;
	char path[32];
	FILE *map;
	int fd;

	if (root >= 0)
		pid = own_pid(pid);
	else
		root = open_root(0);
	snprintf(path, sizeof(path), "/tmp/perf-%u.map", pid);
	fd = open_regular(root, path, false, &stat);
	close(root);
	if (fd < 0)
		return;

	map = is_its_own(code, &stat) ? fdopen(fd, "r") : NULL;
	if (!map) {
		close(fd);
		return;
	}
	perf_map_parse(map, timespec_ns(&stat.st_mtim) + FILE_TIME_LAG_NS < code->first_sample_ns,
		       code, names);
	fclose(map);
}
