// SPDX-License-Identifier: GPL-2.0
/* The findings in text and JSON. */
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "findings/findings.h"
#include "vitals/vitals.h"

#define INDENT	10

static void print_lead(struct text *text, enum style style, const char *word, const char *sentence)
{
	text_style(text, style);
	text_printf(text, "%s", word);
	text_style(text, STYLE_PLAIN);
	text_tab(text, INDENT);
	text_wrap(text, INDENT, "%s", sentence);
	text_newline(text);
}

static void print_evidence(struct text *text, const struct finding *finding)
{
	char label[VITAL_TEXT_SIZE], value[VITAL_TEXT_SIZE];
	struct buffer line = {};

	for (size_t i = 0; i < finding->nr_evidence; i++) {
		const struct vital *vital = finding->evidence[i];

		vital_label(vital, label);
		vital_value(vital->test->unit, vital->value, value);
		if (line.size)
			buffer_add(&line, "; ", 2);
		buffer_add(&line, label, strlen(label));
		buffer_add(&line, " ", 1);
		/* "98%", so that no line ends between a figure and its unit */
		for (const char *at = value; *at; at++)
			if (*at != ' ')
				buffer_add(&line, at, 1);
	}
	if (line.size) {
		text_tab(text, INDENT);
		text_style(text, STYLE_DIM);
		text_wrap(text, INDENT, "Signs: %s.", line.data);
		text_style(text, STYLE_PLAIN);
		text_newline(text);
	}
	buffer_free(&line);
}

static void print_finding(struct text *text, const struct finding *finding)
{
	static const struct {
		const char *word;
		enum style style;
	} leads[] = {
		[SEVERITY_NOTE] = { "NOTE", STYLE_BOLD },
		[SEVERITY_WARNING] = { "WARNING", STYLE_WARNING },
		[SEVERITY_CRITICAL] = { "CRITICAL", STYLE_CRITICAL },
	};

	print_lead(text, leads[finding->severity].style, leads[finding->severity].word,
		   finding->summary);
	if (!finding->cause && finding->severity > SEVERITY_NOTE)
		print_evidence(text, finding);
	text_tab(text, INDENT);
	if (finding->cause)
		text_wrap(text, INDENT, "Cause: %s, above.", finding_name(finding->cause->id));
	else
		text_wrap(text, INDENT, "Next: %s", finding->next);
	text_newline(text);
}

static void print_findings(struct text *text, const struct checkup *checkup)
{
	const struct findings *findings = findings_of(checkup);

	text_gap(text);
	if (findings->verdict == VERDICT_HEALTHY)
		print_lead(text, STYLE_GOOD, "HEALTHY", findings->verdict_text);
	else if (findings->verdict == VERDICT_UNKNOWN)
		print_lead(text, STYLE_BOLD, "UNKNOWN", findings->verdict_text);
	for (size_t i = 0; i < findings->count; i++)
		print_finding(text, &findings->list[i]);
}

DEFINE_SECTION(SECTION_FINDINGS, print_findings);

static void json_culprit(struct json *json, const struct culprit *culprit)
{
	json_object(json, NULL);
	if (culprit->pid)
		json_u64(json, "pid", culprit->pid);
	if (culprit->comm)
		json_string(json, "comm", culprit->comm);
	if (culprit->cgroup)
		json_string(json, "cgroup", culprit->cgroup);
	if (culprit->device)
		json_string(json, "device", culprit->device);
	if (culprit->parent)
		json_bool(json, "parent", true);
	json_end(json);
}

static void json_finding(struct json *json, const struct finding *finding)
{
	json_object(json, NULL);
	json_string(json, "id", finding_name(finding->id));
	json_string(json, "severity", severity_name(finding->severity));
	json_string(json, "summary", finding->summary);
	json_string(json, "next", finding->next);
	json_string(json, "cause", finding->cause ? finding_name(finding->cause->id) : NULL);
	json_array(json, "culprits");
	for (size_t i = 0; i < finding->nr_culprits; i++)
		json_culprit(json, &finding->culprits[i]);
	json_end(json);
	json_array(json, "evidence");
	for (size_t i = 0; i < finding->nr_evidence; i++)
		json_vital(json, finding->evidence[i]);
	json_end(json);
	json_end(json);
}

void json_findings(struct json *json, const struct checkup *checkup)
{
	const struct findings *findings = findings_of(checkup);

	json_string(json, "verdict", verdict_name(findings->verdict));
	json_array(json, "findings");
	for (size_t i = 0; i < findings->count; i++)
		json_finding(json, &findings->list[i]);
	json_end(json);
}
