// SPDX-License-Identifier: GPL-2.0
/*
 * Trouble lasts. If each sick checkup were saved, an hour of it would push out
 * the one that shows how it began. So a finding is saved when it is new or
 * worse, and then only now and again.
 */
#include "cmd/watch/recorder.h"
#include "lib/text.h"

/* Culprits can take turns by the second, so a new one waits this part of --again. */
#define NEW_CULPRIT_SOONER	10

static u32 hash_text(u32 hash, const char *text)
{
	while (text && *text)
		hash = hash * 31 + (u8)*text++;
	return hash * 31;
}

static u32 hash_culprit(const struct finding *finding)
{
	const struct culprit *chief = &finding->culprits[0];

	if (!finding->nr_culprits)
		return 0;
	return hash_text(hash_text(hash_text(1, chief->comm), chief->cgroup), chief->device);
}

/* Only the first of an id and severity is remembered, so the others would always be news. */
static bool repeats(const struct findings *findings, size_t index)
{
	const struct finding *finding = &findings->list[index];

	return index && finding->id == finding[-1].id && finding->severity == finding[-1].severity;
}

static bool is_news(const struct recorder *recorder, const struct finding *finding, u64 now)
{
	for (enum severity level = finding->severity; level <= SEVERITY_CRITICAL; level++) {
		const struct saved_finding *saved = &recorder->saved[finding->id][level];
		u64 quiet_ns = recorder->again_ns;

		if (saved->culprit != hash_culprit(finding))
			quiet_ns /= NEW_CULPRIT_SOONER;
		if (saved->when_ns && now - saved->when_ns < quiet_ns)
			return false;
	}
	return finding->severity >= recorder->least;
}

static int remember(struct recorder *recorder, const struct report *report)
{
	struct kept *recent = recorder->recent, newest = { .tag = "before" };

	if (recorder->nr_recent > recorder->before)
		buffer_free(&recent[--recorder->nr_recent].bytes);
	if (container_lay_out(report->checkup->container, &newest.bytes)) {
		buffer_free(&newest.bytes);
		return -1;
	}
	memmove(recent + 1, recent, recorder->nr_recent++ * sizeof(*recent));
	recent[0] = newest;
	return 0;
}

void recorder_forget(struct recorder *recorder)
{
	while (recorder->nr_recent)
		buffer_free(&recorder->recent[--recorder->nr_recent].bytes);
}

/* Unwrapped lines, for a log. */
static void print_log(const struct recorder *recorder, const struct report *report, size_t saved,
		      FILE *log)
{
	const struct findings *findings = report->findings;
	struct text text;

	text_init(&text, log);
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->list[i];

		text_printf(&text, "%s %s %s: %s", checkup_time(report->checkup),
			    severity_name(finding->severity), finding_name(finding->id),
			    finding->summary);
		text_newline(&text);
	}
	if (saved) {
		text_printf(&text, "%s saved %s/%s", checkup_time(report->checkup),
			    recorder->store.path, recorder->recent[0].name);
		if (saved > 1)
			text_printf(&text, " and %zu before it", saved - 1);
		text_newline(&text);
	}
	fflush(log);
}

bool recorder_add(struct recorder *recorder, const struct report *report, FILE *log)
{
	const struct findings *findings = report->findings;
	u64 now = report->checkup->container->header.end_ns;
	const struct finding *news = NULL;
	size_t saved;

	if (remember(recorder, report)) {
		recorder->nr_errors++;
		return true;
	}
	for (size_t i = 0; i < findings->count && !news; i++)
		if (!repeats(findings, i) && is_news(recorder, &findings->list[i], now))
			news = &findings->list[i];
	if (!news)
		return false;

	recorder->recent[0].tag = finding_name(news->id);
	saved = store_save(&recorder->store, recorder->recent, recorder->nr_recent);
	recorder->nr_saved += saved;
	recorder->nr_errors += saved < recorder->nr_recent;
	print_log(recorder, report, saved, log);
	recorder_forget(recorder);

	/* After a failure too: a full disk needs no new attempt each second. */
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->list[i];

		if (!repeats(findings, i))
			recorder->saved[finding->id][finding->severity] =
				(struct saved_finding){ now, hash_culprit(finding) };
	}
	return true;
}
