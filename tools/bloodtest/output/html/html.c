// SPDX-License-Identifier: GPL-2.0
/*
 * --format html: page.html, with each line that begins with "@" filled in. The
 * page draws itself from the JSON report, so names from the machine reach it
 * only as JSON strings, in which the writer has escaped every '<'.
 */
#include "lib/json.h"
#include "output/format.h"

/* Build.mk makes each list of bytes from the plain files here. */
static const char page_html[] = {
#include <html/page.inc>
};

static const char page_style[] = {
#include <html/style.inc>
};

static const char page_script[] = {
#include <html/script.inc>
};

static int fill_style(FILE *out, const struct report *report)
{
	fputs(page_style, out);
	return 0;
}

static int fill_script(FILE *out, const struct report *report)
{
	fputs(page_script, out);
	return 0;
}

static int fill_report(FILE *out, const struct report *report)
{
	return render_json(out, report);
}

static void put_frames(struct json *json, const struct profile *profile)
{
	json_array(json, "frames");
	for (size_t i = 0; i < profile->nr_frames; i++) {
		const struct frame *frame = &profile->frames[i];

		json_object(json, NULL);
		json_string(json, "name", frame->label);
		json_string(json, "object", frame->object);
		json_string(json, "kind", frame->kernel ? "kernel" : "user");
		json_end(json);
	}
	json_end(json);
}

/* A stack's frames are one string of indexes, outermost first, which keeps the file small. */
static void put_stacks(struct json *json, const struct profile *profile)
{
	struct buffer path = {};

	json_array(json, "stacks");
	for (size_t i = 0; i < profile->nr_stacks; i++) {
		const struct stack *stack = &profile->stacks[i];

		path.size = 0;
		for (u32 depth = stack->depth; depth--;)
			path.size += sprintf(buffer_reserve(&path, 12), depth ? "%u " : "%u",
					     stack->frames[depth]);
		json_object(json, NULL);
		json_string(json, "process", stack->process);
		json_u64(json, "samples", stack->samples);
		json_u64(json, "weight", stack->period);
		json_string(json, "path", path.data);
		if (stack->cut)
			json_bool(json, "cut", true);
		json_end(json);
	}
	json_end(json);
	buffer_free(&path);
}

/* In the order of the report's "vitals", and in the words of the text report. */
static void put_vitals(struct json *json, const struct vitals *vitals)
{
	char text[VITAL_TEXT_SIZE];

	json_array(json, "vitals");
	for (size_t i = 0; i < vitals->count; i++) {
		const struct vital *vital = &vitals->list[i];

		json_object(json, NULL);
		json_string(json, "result",
			    vital_measured(vital) ? vital_result(vital, text) : NULL);
		json_string(json, "range", vital_range(vital, text));
		json_bool(json, "headline", vital_on_first_screen(vitals, vital));
		json_end(json);
	}
	json_end(json);
}

/* What only the page needs. Unlike the report's keys, these are no promise. */
static int fill_page(FILE *out, const struct report *report)
{
	const struct profile *off_cpu = profile_off_cpu(report->checkup, report->view, false);
	struct json json = { .out = out };

	json_object(&json, NULL);
	json_string(&json, "time", checkup_time(report->checkup));
	json_string(&json, "verdict", report->findings->verdict_text);
	put_vitals(&json, report->checkup->vitals);
	put_frames(&json, report->profile);
	put_stacks(&json, report->profile);
	json_object(&json, "off_cpu");
	put_frames(&json, off_cpu);
	put_stacks(&json, off_cpu);
	json_end(&json);
	json_end(&json);
	return 0;
}

static const struct slot {
	const char *line;
	int (*fill)(FILE *out, const struct report *report);
} slots[] = {
	{ "@style\n", fill_style },
	{ "@report\n", fill_report },
	{ "@page\n", fill_page },
	{ "@script\n", fill_script },
};

int render_html(FILE *out, const struct report *report)
{
	const char *rest = page_html;

	for (const struct slot *slot = slots; slot < slots + ARRAY_SIZE(slots); slot++) {
		const char *at = strstr(rest, slot->line);

		fwrite(rest, 1, at - rest, out);
		if (slot->fill(out, report))
			return -1;
		rest = at + strlen(slot->line);
	}
	fputs(rest, out);
	return 0;
}
