// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "lib/text.h"
#include "output/prometheus/exposition.h"

#define REPLACEMENT	"\xef\xbf\xbd"	/* U+FFFD */

char *label_value(const char *text, char value[MAX_LABEL_BYTES + 1])
{
	size_t used = 0;
	u32 character;

	/* To Prometheus, an empty label is no label. */
	if (!*text)
		text = "\"\"";
	while (*text) {
		int length = utf8_decode(text, &character);
		bool good = length && character >= ' ' && (character < 0x7f || character > 0x9f);
		size_t size = good ? (size_t)length : strlen(REPLACEMENT);

		if (used + size > MAX_LABEL_BYTES)
			break;
		memcpy(value + used, good ? text : REPLACEMENT, size);
		used += size;
		text += length ?: 1;
	}
	value[used] = '\0';
	return value;
}

static char *join_labels(struct arena *arena, const char * const *labels)
{
	char value[MAX_LABEL_BYTES + 1], *joined;
	struct buffer text = {};

	for (; labels && *labels; labels += 2) {
		if (!labels[1])
			continue;
		if (text.size)
			buffer_add(&text, ",", 1);
		buffer_add(&text, labels[0], strlen(labels[0]));
		buffer_add(&text, "=\"", 2);
		for (const char *at = label_value(labels[1], value); *at; at++) {
			if (*at == '"' || *at == '\\')
				buffer_add(&text, "\\", 1);
			buffer_add(&text, at, 1);
		}
		buffer_add(&text, "\"", 1);
	}
	joined = arena_strdup(arena, text.data ?: "");
	buffer_free(&text);
	return joined;
}

void prom_put(struct prom *prom, const char * const *labels, double value)
{
	const struct series *earlier = (struct series *)prom->series.data;
	size_t count = prom->series.size / sizeof(*earlier);
	struct series series = { .value = value };

	if (!isfinite(value) || count == prom->limit)
		return;
	series.labels = join_labels(&prom->arena, labels);
	for (size_t i = 0; i < count; i++)
		if (!strcmp(earlier[i].labels, series.labels))
			return;
	buffer_add(&prom->series, &series, sizeof(series));
}

static void print_family(struct prom *prom)
{
	const struct series *series = (struct series *)prom->series.data;
	size_t count = prom->series.size / sizeof(*series);
	const char *name = prom->name, *ending;

	if (!count)
		return;
	ending = strrchr(name, '_');
	fprintf(prom->out, "# HELP bloodtest_%s %s\n# TYPE bloodtest_%s %s\n", name,
		prom->help, name, ending && !strcmp(ending, "_total") ? "counter" : "gauge");
	for (; count--; series++)
		fprintf(prom->out,
			*series->labels ? "bloodtest_%s{%s} %.15g\n" : "bloodtest_%s%s %.15g\n",
			name, series->labels, series->value);
	prom->series.size = 0;
}

void prom_family(struct prom *prom, const char *name, size_t limit, const char *help)
{
	print_family(prom);
	prom->name = name;
	prom->limit = limit;
	prom->help = help;
}

void prom_single(struct prom *prom, const char *name, double value, const char *help)
{
	prom_family(prom, name, 1, help);
	prom_put(prom, NULL, value);
}

void prom_end(struct prom *prom)
{
	print_family(prom);
	buffer_free(&prom->series);
	arena_free(&prom->arena);
}
