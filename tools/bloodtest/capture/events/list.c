// SPDX-License-Identifier: GPL-2.0
/* Lists of the names that there are, for the message about one that is not. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "capture/events/event.h"

#define LIST_WIDTH	78

/* Start with *@column at 0. */
void list_word(FILE *out, const char *word, size_t *column)
{
	if (!*column || *column + 1 + strlen(word) > LIST_WIDTH) {
		fputs("\n ", out);
		*column = 1;
	}
	*column += fprintf(out, " %s", word);
}

/* An event's attributes, such as "energy.unit", are files beside it. */
static int is_name(const struct dirent *entry)
{
	return !strchr(entry->d_name, '.');
}

/* Prints nothing if there is nothing in @path. */
void list_directory(FILE *out, const char *title, const char *path)
{
	struct dirent **entries;
	size_t column = 0;
	int count = scandir(path, &entries, is_name, alphasort);

	if (count < 0)
		return;
	if (count)
		fprintf(out, "\n%s:", title);
	for (int i = 0; i < count; i++) {
		list_word(out, entries[i]->d_name, &column);
		free(entries[i]);
	}
	free(entries);
}
