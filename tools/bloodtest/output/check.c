// SPDX-License-Identifier: GPL-2.0
/* --check: one line and an exit status, as Nagios and its kin expect of a plugin. */
#include "lib/text.h"
#include "output/format.h"

static void print_status(struct text *text, enum verdict verdict, const char *id,
			 const char *sentence)
{
	static const char *const words[] = { "OK", "WARNING", "CRITICAL", "UNKNOWN" };

	text_printf(text, "BLOODTEST %s - %s%s", words[verdict], id ?: "", id ? ": " : "");
	/* A bar would begin the performance data, and any process can have one in its name. */
	while (*sentence) {
		int length = strcspn(sentence, "|");

		text_printf(text, "%.*s%s", length, sentence, sentence[length] ? "/" : "");
		sentence += length + !!sentence[length];
	}
}

static int render_check(FILE *out, const struct report *report)
{
	const struct findings *findings = report->findings;
	const struct vitals *vitals = report->checkup->vitals;
	const char *separator = " | ";
	struct text text;
	size_t alarms = 0;

	while (alarms < findings->count && findings->list[alarms].severity > SEVERITY_NOTE)
		alarms++;
	text_init(&text, out);
	print_status(&text, findings->verdict, alarms ? finding_name(findings->list[0].id) : NULL,
		     findings->verdict_text);
	for (size_t i = 1; i < alarms; i++)
		text_printf(&text, "%s%s%s", i == 1 ? " Also: " : ", ",
			    finding_name(findings->list[i].id), i + 1 == alarms ? "." : "");

	for (size_t i = 0; i < vitals->count; i++) {
		const struct vital *vital = &vitals->list[i];

		if (!(vital->metric->flags & METRIC_ESSENTIAL) || !vital_measured(vital))
			continue;
		text_printf(&text, "%s%s=%.1f%%", separator, vital->metric->name, vital->value);
		separator = " ";
	}
	text_newline(&text);
	return 0;
}

static int check_status(const struct report *report)
{
	return report->findings->verdict;
}

static int check_failed(const char *why)
{
	struct text text;

	text_init(&text, stdout);
	print_status(&text, VERDICT_UNKNOWN, NULL, why ?: "");
	text_newline(&text);
	return VERDICT_UNKNOWN;
}

const struct format check_format = {
	.name = "check", .render = render_check, .status = check_status, .failed = check_failed,
};
