// SPDX-License-Identifier: GPL-2.0
/* A diff as text and as JSON. */
#include <math.h>

#include "lib/json.h"
#include "lib/text.h"
#include "output/diff/diff.h"

#define TOP_ROWS	10
#define VALUE_WIDTH	12
#define NAME_WIDTH	(TEXT_WIDTH - 3 * VALUE_WIDTH)
#define LABEL_WIDTH	8
#define OBJECT_WIDTH	14

static const struct {
	const char *title;
	/* JSON keys: of the topic, of change.name and of change.detail */
	const char *key, *name, *detail;
} names[NR_TOPICS] = {
	[TOPIC_VITALS]		= { "VITALS", "vitals", "name", "subject" },
	[TOPIC_PROGRAMS]	= { "PROGRAMS", "programs", "comm", "figure" },
	[TOPIC_CGROUPS]		= { "CGROUPS", "cgroups", "path", "figure" },
	[TOPIC_FUNCTIONS]	= { "FUNCTIONS", "functions", "symbol", "object" },
};

static const struct finding *find_finding(const struct report *report, enum finding_id id)
{
	const struct findings *findings = report->findings;

	for (size_t i = 0; i < findings->count; i++)
		if (findings->list[i].id == id)
			return &findings->list[i];
	return NULL;
}

static void print_side(struct text *text, const char *title, const struct report *report)
{
	size_t cpus = report->checkup->accounts->nr_online;

	text_printf(text, "%s  ", title);
	text_wrap(text, 5, "%s  %zu CPU%s  %s  %.3f s  %s", report->checkup->about.hostname ?: "?",
		  cpus, cpus == 1 ? "" : "s", checkup_time(report->checkup),
		  report->checkup->window_ns / 1e9, verdict_name(report->findings->verdict));
	text_newline(text);
}

static void print_finding(struct text *text, const char *what, enum style style,
			  const struct finding *finding)
{
	text_style(text, style);
	text_left(text, 8, what);
	text_style(text, STYLE_PLAIN);
	text_wrap(text, 8, "%s (%s): %s", finding_name(finding->id),
		  severity_name(finding->severity), finding->summary);
	text_newline(text);
}

static void print_findings(struct text *text, const struct diff *diff)
{
	const struct findings *old = diff->sides[OLD]->findings;
	const struct findings *new = diff->sides[NEW]->findings;

	if (old->count || new->count)
		text_gap(text);
	for (const struct finding *now = new->list; now < new->list + new->count; now++) {
		const struct finding *was = find_finding(diff->sides[OLD], now->id);

		if (!was || was->severity < now->severity)
			print_finding(text, was ? "WORSE" : "BEGAN", STYLE_CRITICAL, now);
		else
			print_finding(text, was->severity > now->severity ? "BETTER" : "STILL",
				      STYLE_WARNING, now);
	}
	for (const struct finding *was = old->list; was < old->list + old->count; was++)
		if (!find_finding(diff->sides[NEW], was->id))
			print_finding(text, "GONE", STYLE_GOOD, was);
}

static void print_name(struct text *text, enum topic topic, const struct change *change)
{
	switch (topic) {
	case TOPIC_VITALS:
		text_left(text, NAME_WIDTH, change->label);
		break;
	case TOPIC_FUNCTIONS:
		text_left(text, NAME_WIDTH - OBJECT_WIDTH - 1, change->name ?: "[unknown]");
		text_printf(text, " ");
		text_left(text, OBJECT_WIDTH, change->detail ?: "");
		break;
	default:
		text_tail(text, NAME_WIDTH - LABEL_WIDTH - 1,
			  *change->name ? change->name : "\"\"");
		text_printf(text, " ");
		text_left(text, LABEL_WIDTH, change->label);
	}
}

static void print_change(struct text *text, enum topic topic, const struct change *change)
{
	double delta = change->values[NEW] - change->values[OLD];
	char value[VITAL_TEXT_SIZE], signed_value[VITAL_TEXT_SIZE + 1];

	print_name(text, topic, change);
	for (enum side side = 0; side < NR_SIDES; side++) {
		text_style(text, change->abnormal[side] ? STYLE_WARNING : STYLE_PLAIN);
		text_right(text, VALUE_WIDTH, isnan(change->values[side]) ? "-" :
			   vital_value(change->unit, change->values[side], value));
	}
	text_style(text, STYLE_PLAIN);
	if (!isnan(delta)) {
		snprintf(signed_value, sizeof(signed_value), "%c%s", delta < 0 ? '-' : '+',
			 vital_value(change->unit, delta < 0 ? -delta : delta, value));
		text_right(text, VALUE_WIDTH, signed_value);
	}
	text_newline(text);
}

static void print_title(struct text *text, enum topic topic, bool columns)
{
	text_gap(text);
	text_style(text, STYLE_BOLD);
	text_left(text, columns ? NAME_WIDTH : 11, names[topic].title);
	if (columns)
		text_printf(text, "%*s%*s%*s", VALUE_WIDTH, "OLD", VALUE_WIDTH, "NEW",
			    VALUE_WIDTH, "CHANGE");
	text_style(text, STYLE_PLAIN);
}

static void print_topic(struct text *text, enum topic topic, const struct changes *changes,
			bool all)
{
	size_t shown = 0;

	for (size_t i = 0; i < changes->count; i++) {
		if (!all && (!changes->list[i].matters || shown == TOP_ROWS))
			continue;
		if (!shown++) {
			print_title(text, topic, true);
			text_newline(text);
		}
		print_change(text, topic, &changes->list[i]);
	}
	if (shown && shown == changes->count)
		return;

	if (!shown)
		print_title(text, topic, false);
	text_style(text, STYLE_DIM);
	if (changes->missing)
		text_wrap(text, 11, "Not compared: %s.", changes->missing);
	else if (changes->count)
		text_printf(text, "%zu %s; --all shows everything.", changes->count - shown,
			    shown ? "more" : "within noise or not comparable");
	else
		text_printf(text, "No change.");
	text_style(text, STYLE_PLAIN);
	text_newline(text);
}

void diff_text(FILE *out, const struct diff *diff, bool all)
{
	struct text text;

	text_init(&text, out);
	print_side(&text, "OLD", diff->sides[OLD]);
	print_side(&text, "NEW", diff->sides[NEW]);
	for (size_t i = 0; i < diff->nr_caveats; i++) {
		text_wrap(&text, 0, "%s", diff->caveats[i]);
		text_newline(&text);
	}
	print_findings(&text, diff);
	for (enum topic topic = 0; topic < NR_TOPICS; topic++)
		print_topic(&text, topic, &diff->topics[topic], all);
}

static void json_side(struct json *json, enum side side, const struct report *report)
{
	json_object(json, side_names[side]);
	json_string(json, "hostname", report->checkup->about.hostname);
	json_string(json, "source", report->checkup->about.source);
	json_u64(json, "realtime_ns", report->checkup->container->header.realtime_ns);
	json_u64(json, "window_ns", report->checkup->window_ns);
	json_string(json, "verdict", verdict_name(report->findings->verdict));
	json_end(json);
}

static void json_both_findings(struct json *json, const struct diff *diff)
{
	json_array(json, "findings");
	for (enum finding_id id = 0; id < NR_FINDINGS; id++) {
		const struct finding *was = find_finding(diff->sides[OLD], id);
		const struct finding *now = find_finding(diff->sides[NEW], id);

		if (!was && !now)
			continue;
		json_object(json, NULL);
		json_string(json, "id", finding_name(id));
		json_string(json, "old", was ? severity_name(was->severity) : NULL);
		json_string(json, "new", now ? severity_name(now->severity) : NULL);
		json_string(json, "summary", (now ?: was)->summary);
		json_end(json);
	}
	json_end(json);
}

static void json_change(struct json *json, enum topic topic, const struct change *change)
{
	json_object(json, NULL);
	json_string(json, names[topic].name, change->name);
	json_string(json, names[topic].detail, change->detail);
	json_string(json, "unit", unit_name(change->unit));
	json_double(json, "old", change->values[OLD]);
	json_double(json, "new", change->values[NEW]);
	json_double(json, "change", change->values[NEW] - change->values[OLD]);
	json_bool(json, "significant", change->matters);
	if (topic == TOPIC_FUNCTIONS) {
		json_u64(json, "old_samples", change->samples[OLD]);
		json_u64(json, "new_samples", change->samples[NEW]);
	}
	json_end(json);
}

void diff_json(FILE *out, const struct diff *diff)
{
	struct json json = { .out = out };

	json_object(&json, NULL);
	for (enum side side = 0; side < NR_SIDES; side++)
		json_side(&json, side, diff->sides[side]);
	json_array(&json, "caveats");
	for (size_t i = 0; i < diff->nr_caveats; i++)
		json_string(&json, NULL, diff->caveats[i]);
	json_end(&json);
	json_both_findings(&json, diff);

	for (enum topic topic = 0; topic < NR_TOPICS; topic++) {
		const struct changes *changes = &diff->topics[topic];

		if (changes->missing) {
			json_null(&json, names[topic].key);
			continue;
		}
		json_array(&json, names[topic].key);
		for (size_t i = 0; i < changes->count; i++)
			json_change(&json, topic, &changes->list[i]);
		json_end(&json);
	}

	json_object(&json, "not_compared");
	for (enum topic topic = 0; topic < NR_TOPICS; topic++)
		if (diff->topics[topic].missing)
			json_string(&json, names[topic].key, diff->topics[topic].missing);
	json_end(&json);
	json_end(&json);
}
