// SPDX-License-Identifier: GPL-2.0
/* The part that counts events: --count, or else instructions and cycles. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "accounting/accounts.h"
#include "core/cli.h"
#include "core/json.h"
#include "core/text.h"
#include "events/counters.h"
#include "events/request.h"

#define NAME_WIDTH	32

static const struct member counter_members[] = {
	MEMBER_TEXT(struct counter, name),
	MEMBER_TEXT(struct counter, missing),
	MEMBER_TEXT(struct counter, unit),
	MEMBER_TEXT(struct counter, scale),
};

const struct layout counter_events_layout =
	LAYOUT("counter_events", struct counter, counter_members);

static struct event events[BLOODTEST_MAX_COUNTERS];
static size_t nr_events;

static int set_count(const char *list)
{
	do {
		size_t length = event_length(list);

		if (nr_events == ARRAY_SIZE(events))
			return fail("--count takes at most %zu events", ARRAY_SIZE(events));
		if (event_option("--count", list, length, &events[nr_events]))
			return -1;
		if (events[nr_events++].period)
			return fail("--count '%.*s': a period is for sampling, with -e",
				    (int)length, list);
		list += length;
	} while (*list++);
	return 0;
}

DEFINE_OPTION(count_option) = {
	.order = 240,
	.name = "count",
	.value = "EVENT,...",
	.help = "count these events (default: instructions,cycles)",
	.group = FOR_CAPTURE,
	.set = set_count,
};

static int counters_prepare(struct capture *capture)
{
	struct bloodtest_event *requests;

	if (!nr_events) {
		events[0] = (struct event){ .name = "instructions" };
		events[1] = (struct event){ .name = "cycles" };
		while (nr_events < 2 && generic_event(events[nr_events].name, &events[nr_events]))
			nr_events++;
	}
	if (!capture->kernel)
		return 0;
	requests = arena_alloc(&capture->arena, nr_events, sizeof(*requests));
	for (size_t i = 0; i < nr_events; i++)
		event_request(&events[i], &requests[i]);
	capture->start.counters = (uintptr_t)requests;
	capture->start.nr_counters = nr_events;
	events_changed(capture);
	return 0;
}

/* Any other trouble with a counter is told in its readings. */
static int counters_retry(struct capture *capture, int error)
{
	if (error != EOPNOTSUPP || !capture->start.nr_counters)
		return 0;
	capture->start.counters = 0;
	capture->start.nr_counters = 0;
	events_changed(capture);
	return 1;
}

static int counters_add(struct capture *capture, struct checkup *checkup)
{
	for (size_t i = 0; i < nr_events; i++) {
		struct counter counter = { .name = events[i].name };

		if (!capture->start.nr_counters)
			counter.missing = capture->kernel ? NEEDS_PERF : NEEDS_DEVICE;
		if (*events[i].unit) {
			counter.unit = events[i].unit;
			counter.scale = arena_printf(&capture->arena, "%.17g", events[i].scale);
		}
		container_put(checkup->container, &counter_events_layout, &counter);
	}
	return 0;
}

static int counters_load(struct checkup *checkup)
{
	struct counters *counters = arena_alloc(checkup->arena, 1, sizeof(*counters));

	checkup_model(checkup, &counters_part) = counters;
	counters->counters = container_load(checkup->container, &counter_events_layout,
					    &counters->nr_counters);
	if (counters->nr_counters > BLOODTEST_MAX_COUNTERS)
		return fail("the checkup is damaged: it has more than %d counters",
			    BLOODTEST_MAX_COUNTERS);

	for (size_t i = 0; i < counters->nr_counters; i++) {
		struct counter *counter = &counters->counters[i];

		counter->name = counter->name ?: "";
		counter->amount = NAN;
		coverage_load(checkup, &counters_layout, i, &counter->coverage);
		if (!counter->coverage.nr_cpus) {
			if (!counter->missing)
				counter->missing = coverage_why_none(&counter->coverage);
			continue;
		}
		counter->missing = NULL;
		if (counter->unit && counter->scale)
			counter->amount = counter->coverage.value * strtod(counter->scale, NULL);
	}
	return 0;
}

const struct counters *counters_of(const struct checkup *checkup)
{
	return checkup_model(checkup, &counters_part);
}

static void counters_json(struct json *json, const struct checkup *checkup)
{
	const struct counters *counters = counters_of(checkup);

	if (!counters->counters) {
		json_null(json, "counters");
		return;
	}
	json_array(json, "counters");
	for (size_t i = 0; i < counters->nr_counters; i++) {
		const struct counter *counter = &counters->counters[i];

		json_object(json, NULL);
		json_string(json, "event", counter->name);
		json_string(json, "reason", counter->missing);
		json_u64(json, "value", counter->coverage.value);
		json_u64(json, "raw_value", counter->coverage.raw);
		json_double(json, "amount", counter->amount);
		json_string(json, "unit", counter->unit);
		coverage_json(json, &counter->coverage);
		json_end(json);
	}
	json_end(json);
}

static void print_counter(struct text *text, const struct checkup *checkup,
			  const struct counter *counter)
{
	const struct coverage *coverage = &counter->coverage;
	double rate = (double)coverage->value * NSEC_PER_SEC / checkup->window_ns;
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
	coverage_print(text, 2, "counted", coverage);
}

static void print_counters(struct text *text, const struct checkup *checkup)
{
	const struct counters *counters = counters_of(checkup);

	if (!counters->nr_counters)
		return;
	text_gap(text);
	text_style(text, STYLE_BOLD);
	text_left(text, NAME_WIDTH,
		  checkup->accounts->scoped ? "COUNTER (whole machine)" : "COUNTER");
	text_printf(text, " %20s%11s%9s", "COUNT", "A SECOND", "MEASURED");
	text_style(text, STYLE_PLAIN);
	text_newline(text);
	for (size_t i = 0; i < counters->nr_counters; i++)
		print_counter(text, checkup, &counters->counters[i]);
}

DEFINE_SECTION(SECTION_PROFILE + 50, print_counters);

DEFINE_PART(counters_part) = {
	.order = ORDER_COUNTERS,
	.name = "counters",
	.prepare = counters_prepare,
	.retry = counters_retry,
	.add = counters_add,
	.load = counters_load,
	.json = counters_json,
};
