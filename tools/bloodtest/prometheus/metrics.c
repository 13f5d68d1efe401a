// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "core/text.h"
#include "prometheus/metrics.h"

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

void metric_put(struct metrics *metrics, const char * const *labels, double value)
{
	const struct series *earlier = (struct series *)metrics->series.data;
	size_t count = metrics->series.size / sizeof(*earlier);
	struct series series = { .value = value };

	if (!isfinite(value) || count == metrics->limit)
		return;
	series.labels = join_labels(&metrics->arena, labels);
	for (size_t i = 0; i < count; i++)
		if (!strcmp(earlier[i].labels, series.labels))
			return;
	buffer_add(&metrics->series, &series, sizeof(series));
}

static void print_family(struct metrics *metrics)
{
	const struct series *series = (struct series *)metrics->series.data;
	size_t count = metrics->series.size / sizeof(*series);
	const char *name = metrics->name, *ending;

	if (!count)
		return;
	ending = strrchr(name, '_');
	fprintf(metrics->out, "# HELP bloodtest_%s %s\n# TYPE bloodtest_%s %s\n", name,
		metrics->help, name, ending && !strcmp(ending, "_total") ? "counter" : "gauge");
	for (; count--; series++)
		fprintf(metrics->out,
			*series->labels ? "bloodtest_%s{%s} %.15g\n" : "bloodtest_%s%s %.15g\n",
			name, series->labels, series->value);
	metrics->series.size = 0;
}

void metric(struct metrics *metrics, const char *name, size_t limit, const char *help)
{
	print_family(metrics);
	metrics->name = name;
	metrics->limit = limit;
	metrics->help = help;
}

void metric_single(struct metrics *metrics, const char *name, double value, const char *help)
{
	metric(metrics, name, 1, help);
	metric_put(metrics, NULL, value);
}

void metrics_end(struct metrics *metrics)
{
	print_family(metrics);
	buffer_free(&metrics->series);
	arena_free(&metrics->arena);
}
