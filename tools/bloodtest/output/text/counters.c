// SPDX-License-Identifier: GPL-2.0
/* Counted events, and the CPUs that an event missed, in the text report. */
#include <math.h>

#include "output/text/sections.h"

#define NAME_WIDTH	32
#define MAX_REASONS	16

/* Names the CPUs that were missed for the reason of the first, as "1-3, 8". */
static size_t list_cpus(const struct missed_cpu *missed, size_t count, struct buffer *list)
{
	size_t listed = 0;

	for (size_t first = 0, last; first < count; first = last + 1) {
		last = first;
		if (missed[first].reason != missed->reason)
			continue;
		while (last + 1 < count && missed[last + 1].reason == missed->reason &&
		       missed[last + 1].cpu == missed[last].cpu + 1)
			last++;
		list->size += sprintf(buffer_reserve(list, 16), "%s%u", listed ? ", " : "",
				      missed[first].cpu);
		if (last > first)
			list->size += sprintf(buffer_reserve(list, 16), "-%u", missed[last].cpu);
		listed += last - first + 1;
	}
	return listed;
}

void print_coverage(struct text *text, int indent, const char *verb,
		    const struct coverage *coverage)
{
	const char *listed[MAX_REASONS];
	size_t nr_listed = 0;

	for (size_t i = 0; i < coverage->nr_missed && nr_listed < ARRAY_SIZE(listed); i++) {
		const struct missed_cpu *missed = &coverage->missed[i];
		struct buffer list = {};
		size_t n = 0;

		while (n < nr_listed && listed[n] != missed->reason)
			n++;
		if (n < nr_listed)
			continue;
		listed[nr_listed++] = missed->reason;
		n = list_cpus(missed, coverage->nr_missed - i, &list);
		text_tab(text, indent);
		text_wrap(text, indent + 2, "Not %s on CPU%s %s: %s.", verb, n > 1 ? "s" : "",
			  list.data, missed->reason);
		text_newline(text);
		buffer_free(&list);
	}
}

static void print_counter(struct text *text, const struct report *report,
			  const struct counter *counter)
{
	const struct coverage *coverage = &counter->coverage;
	double rate = (double)coverage->value * NSEC_PER_SEC / report->checkup->window_ns;
	double share = percent(coverage->running_ns, coverage->enabled_ns);
	bool scaled = coverage->running_ns < coverage->enabled_ns;

	text_left(text, NAME_WIDTH, counter->name);
	if (counter->missing) {
		text_printf(text, " ");
		text_wrap(text, NAME_WIDTH + 1, "not counted: %s", counter->missing);
		text_newline(text);
		return;
	}
	text_printf(text, " %20llu", coverage->value);
	text_right(text, 11, show_count(min(rate + 0.5, 1e19)).s);
	/* A scaled count is never rounded up to 100%. */
	text_right(text, 9, show_percent(scaled ? min(share, 99.0) : share).s);
	text_printf(text, "%s", scaled ? " scaled" : "");
	text_newline(text);
	if (isfinite(counter->amount)) {
		text_tab(text, 2);
		text_wrap(text, 2, "That is %.12g %s.", counter->amount, counter->unit);
		text_newline(text);
	}
	print_coverage(text, 2, "counted", coverage);
}

void print_counters(struct text *text, const struct report *report)
{
	const struct counters *counters = report->checkup->counters;

	if (!counters->nr_counters)
		return;
	text_gap(text);
	text_style(text, STYLE_BOLD);
	text_left(text, NAME_WIDTH,
		  scope_narrows(&report->scope) ? "COUNTER (whole machine)" : "COUNTER");
	text_printf(text, " %20s%11s%9s", "COUNT", "A SECOND", "MEASURED");
	text_style(text, STYLE_PLAIN);
	text_newline(text);
	for (size_t i = 0; i < counters->nr_counters; i++)
		print_counter(text, report, &counters->counters[i]);
}
