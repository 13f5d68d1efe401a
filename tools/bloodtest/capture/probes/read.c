// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the kernel's text files. This is much of what a checkup costs, so
 * there is one buffer, and no stdio.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "capture/probes/probe.h"

const char *files_path(const struct files *files, const char *path)
{
	return *files->root ? arena_printf(files->arena, "%s%s", files->root, path) : path;
}

char *read_text_at(struct files *files, int directory, const char *name)
{
	errno = -buffer_read_file(&files->buffer, directory, name);
	return errno ? NULL : files->buffer.data;
}

const char *why_unread(struct arena *arena, const char *path, int error)
{
	const char *why = error == ENOENT ? arena_printf(arena, "no %s", path) :
					    arena_printf(arena, "%s: %s", path, strerror(error));

	errno = error;
	return why;
}

char *read_text(struct files *files, const char *path)
{
	char *text = read_text_at(files, AT_FDCWD, files_path(files, path));

	if (!text && errno != ENOENT)
		files->trouble = why_unread(files->arena, path, errno);
	return text;
}

char *read_rows_text(struct files *files, struct rows *rows, const char *path)
{
	char *text = read_text(files, path);

	if (!text)
		rows->failure = why_unread(files->arena, path, errno);
	return text;
}

bool read_number(struct files *files, const char *path, u64 *value)
{
	char *text = read_text(files, path);

	return text && take_number(&text, value);
}

static char *cut(char **text, char separator)
{
	char *start = *text, *end = strchrnul(start, separator);

	if (!*start)
		return NULL;
	*text = *end ? end + 1 : end;
	*end = '\0';
	return start;
}

char *take_line(char **text)
{
	return cut(text, '\n');
}

char *take_word(char **text)
{
	while (**text == ' ')
		++*text;
	return cut(text, ' ');
}

bool take_number(char **text, u64 *value)
{
	char *at = *text;
	u64 number = 0;

	while (*at == ' ' || *at == '\t')
		at++;
	if (*at < '0' || *at > '9')
		return false;
	while (*at >= '0' && *at <= '9')
		number = number * 10 + *at++ - '0';
	*value = number;
	*text = at;
	return true;
}

void parse_keys(char *text, const struct key *keys, struct row *row)
{
	char *line;

	while (text && (line = take_line(&text))) {
		for (const struct key *key = keys; key->name; key++) {
			u64 value;
			size_t length;
			char *rest;

			if (*key->name != *line)
				continue;
			length = strlen(key->name);
			if (strncmp(line, key->name, length))
				continue;
			rest = line + length + (line[length] == ':');
			if (*rest == ' ' && take_number(&rest, &value))
				row_set(row, key->counter, row->counter[key->counter] + value);
		}
	}
}

void parse_pressure(char *text, struct row *row, int some, int full)
{
	char *line;

	while (text && (line = take_line(&text))) {
		int counter = *line == 's' ? some : full;
		char *total = strrchr(line, '=');
		u64 us;

		if (!counter || !total)
			continue;
		total++;
		if (take_number(&total, &us))
			row_set(row, counter, us);
	}
}
