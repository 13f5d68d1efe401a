// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "core/save.h"
#include "watch/textfile.h"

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

void textfile_count(struct textfile *textfile, const struct checkup *checkup)
{
	const struct findings *findings = findings_of(checkup);

	textfile->nr_checkups++;
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->list[i];
		struct sighting *sighting = &textfile->sightings[finding->id];
		const char *culprit = culprit_label(finding);

		sighting->checkups++;
		sighting->realtime_ns = checkup->container->header.realtime_ns + checkup->window_ns;
		sighting->culprit[0] = '\0';
		if (culprit)
			label_value(culprit, sighting->culprit);
	}
}

static void put_sightings(struct metrics *metrics, const struct sighting *sightings)
{
	metric(metrics, "watch_findings_total", NR_FINDINGS, "Checkups that had this finding.");
	for (enum finding_id id = 0; id < NR_FINDINGS; id++)
		metric_put(metrics, LABELS("finding", finding_name(id)), sightings[id].checkups);

	metric(metrics, "watch_last_finding_timestamp_seconds", NR_FINDINGS,
	       "When a checkup last had this finding, and who was behind it.");
	for (enum finding_id id = 0; id < NR_FINDINGS; id++) {
		const struct sighting *last = &sightings[id];
		const char *culprit = last->culprit[0] ? last->culprit : NULL;

		if (last->checkups)
			metric_put(metrics, LABELS("finding", finding_name(id), "culprit", culprit),
				   last->realtime_ns / 1e9);
	}
}

int textfile_write(const struct textfile *textfile, const struct checkup *checkup,
		   const struct recorder *recorder)
{
	struct metrics metrics = {};
	struct save save;

	/* node_exporter runs as a user of its own. */
	if (save_begin(&save, textfile->path, 0644))
		return -1;
	metrics.out = save.out;
	metrics_of_checkup(&metrics, checkup);
	metric_single(&metrics, "watch_checkups_total", textfile->nr_checkups, "Checkups taken.");
	metric_single(&metrics, "watch_checkup_errors_total", textfile->nr_failures,
		      "Checkups that could not be taken.");
	put_sightings(&metrics, textfile->sightings);
	if (recorder) {
		metric_single(&metrics, "watch_saved_total", recorder->nr_saved, "Checkups saved.");
		metric_single(&metrics, "watch_save_errors_total", recorder->nr_errors,
			      "Times that a checkup could not be saved.");
	}
	metrics_end(&metrics);
	return save_commit(&save);
}
