// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "cmd/watch/textfile.h"
#include "lib/save.h"

int textfile_open(struct textfile *textfile, const char *dir)
{
	/* With the slash, a file that is no directory is refused too. */
	snprintf(textfile->path, sizeof(textfile->path), "%s/", dir);
	if (faccessat(AT_FDCWD, textfile->path, W_OK | X_OK, AT_EACCESS))
		return fail("--textfile: cannot write in %s: %m. Name node_exporter's directory",
			    dir);
	if (snprintf(textfile->path, sizeof(textfile->path), "%s/bloodtest.prom", dir) >= PATH_MAX)
		return fail("--textfile: the path is too long");
	return 0;
}

void textfile_count(struct textfile *textfile, const struct report *report)
{
	const struct findings *findings = report->findings;
	u32 seen = 0;

	textfile->nr_checkups++;
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->list[i];
		struct finding_count *count = &textfile->counts[finding->id];
		const char *culprit = culprit_label(finding);

		/* Of several with one id, the first is the worst. */
		if (seen & BIT(finding->id))
			continue;
		seen |= BIT(finding->id);
		count->checkups++;
		count->realtime_ns = report->checkup->container->header.realtime_ns +
				     report->checkup->window_ns;
		count->culprit[0] = '\0';
		if (culprit)
			label_value(culprit, count->culprit);
	}
}

static void put_counts(struct prom *prom, const struct finding_count *counts)
{
	prom_family(prom, "watch_findings_total", NR_FINDINGS, "Checkups that had this finding.");
	for (enum finding_id id = 0; id < NR_FINDINGS; id++)
		prom_put(prom, LABELS("finding", finding_name(id)), counts[id].checkups);

	prom_family(prom, "watch_last_finding_timestamp_seconds", NR_FINDINGS,
		    "When a checkup last had this finding, and who was behind it.");
	for (enum finding_id id = 0; id < NR_FINDINGS; id++) {
		const struct finding_count *last = &counts[id];
		const char *culprit = last->culprit[0] ? last->culprit : NULL;

		if (last->checkups)
			prom_put(prom, LABELS("finding", finding_name(id), "culprit", culprit),
				 last->realtime_ns / 1e9);
	}
}

int textfile_write(const struct textfile *textfile, const struct report *report,
		   const struct recorder *recorder)
{
	struct prom prom = {};
	struct save save;

	/* node_exporter runs as a user of its own. */
	if (save_begin(&save, textfile->path, 0644))
		return -1;
	prom.out = save.out;
	prom_report(&prom, report);
	prom_single(&prom, "watch_checkups_total", textfile->nr_checkups, "Checkups taken.");
	prom_single(&prom, "watch_checkup_errors_total", textfile->nr_failures,
		    "Checkups that could not be taken.");
	put_counts(&prom, textfile->counts);
	if (recorder) {
		prom_single(&prom, "watch_saved_total", recorder->nr_saved, "Checkups saved.");
		prom_single(&prom, "watch_save_errors_total", recorder->nr_errors,
			    "Times that a checkup could not be saved.");
	}
	prom_end(&prom);
	return save_commit(&save);
}
