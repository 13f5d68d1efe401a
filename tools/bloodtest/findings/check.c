// SPDX-License-Identifier: GPL-2.0
/* --check: one line and an exit status, as Nagios and its kin expect of a plugin. */
#include "core/cli.h"
#include "core/format.h"
#include "core/text.h"
#include "findings/findings.h"
#include "vitals/vitals.h"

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

static int render_check(FILE *out, const struct checkup *checkup)
{
	const struct findings *findings = findings_of(checkup);
	const struct vitals *vitals = vitals_of(checkup);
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

		if (!(vital->test->flags & TEST_ESSENTIAL) || !vital_measured(vital))
			continue;
		text_printf(&text, "%s%s=%.1f%%", separator, vital->test->name, vital->value);
		separator = " ";
	}
	text_newline(&text);
	return 0;
}

static int check_status(const struct checkup *checkup)
{
	return findings_of(checkup)->verdict;
}

static int check_failed(const char *why)
{
	struct text text;

	text_init(&text, stdout);
	print_status(&text, VERDICT_UNKNOWN, NULL, why ?: "");
	text_newline(&text);
	return VERDICT_UNKNOWN;
}

DEFINE_FORMAT(check_format) = {
	.order = 90,
	.name = "check",
	.hidden = true,
	.render = render_check,
	.status = check_status,
	.failed = check_failed,
};

static int set_check(const char *value)
{
	settings.format = &check_format;
	return 0;
}

static int verify_check(void)
{
	if (settings.format == &check_format)
		return 0;
	settings.format = &check_format;
	return fail("--check has a format of its own; leave out --format");
}

DEFINE_OPTION(check_option) = {
	.order = 300,
	.name = "check",
	.help = "print one line; exit 0 (healthy), 1 (warning), 2 (critical) or 3 (unknown)",
	.group = FOR_REPORT,
	.early = true,
	.set = set_check,
	.verify = verify_check,
};
