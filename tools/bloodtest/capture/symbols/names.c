// SPDX-License-Identifier: GPL-2.0
/* From the symbols of any kind of code to the names that people read. */
#include <stdlib.h>
#include <string.h>

#include "capture/symbols/demangle.h"
#include "capture/symbols/symbols.h"

static void (*const finders[CODE_JIT + 1])(const struct code *code, char **names) = {
#ifdef HAVE_LIBELF
	[CODE_ELF] = elf_names,
	[CODE_VDSO] = vdso_names,
#endif
	[CODE_JIT] = perf_map_names,
};

/* The index of the first place that is not below @from. */
size_t code_first_place(const struct code *code, u64 from)
{
	size_t low = 0, high = code->nr_places;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (code->places[middle] < from)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Adds a NUL-terminated name for each place; an empty one if it has none. */
void code_add_names(const struct code *code, struct buffer *out)
{
	char **names = xcalloc(code->nr_places, sizeof(*names));
	const char *last = "";
	char *readable = NULL;

	if (finders[code->kind])
		finders[code->kind](code, names);

	for (size_t i = 0; i < code->nr_places; i++) {
		const char *name = names[i] ?: "";

		if (strcmp(name, last)) {
			free(readable);
			readable = demangle(name);
			last = name;
		}
		name = readable ?: name;
		buffer_add(out, name, strnlen(name, CODE_MAX_NAME));
		if (strlen(name) > CODE_MAX_NAME)
			buffer_add(out, "...", 3);
		buffer_add(out, "", 1);
	}

	free(readable);
	for (size_t i = 0; i < code->nr_places; i++)
		free(names[i]);
	free(names);
}
