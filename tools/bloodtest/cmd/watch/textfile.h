/* SPDX-License-Identifier: GPL-2.0 */
/* The file that node_exporter's textfile collector serves. */
#ifndef BLOODTEST_TEXTFILE_H
#define BLOODTEST_TEXTFILE_H

#include <limits.h>

#include "cmd/watch/recorder.h"
#include "output/prometheus/exposition.h"

/* A scrape sees one checkup in many. This is what it would miss of the others. */
struct finding_count {
	u64 checkups;
	u64 realtime_ns;		/* these two are of the last one */
	char culprit[MAX_LABEL_BYTES + 1];
};

struct textfile {
	char path[PATH_MAX];
	u64 nr_checkups;
	u64 nr_failures;		/* checkups that could not be taken */
	struct finding_count counts[NR_FINDINGS];
};

/* Both give 0 or fail(). @recorder is NULL if nothing is being saved. */
int textfile_open(struct textfile *textfile, const char *dir);
int textfile_write(const struct textfile *textfile, const struct report *report,
		   const struct recorder *recorder);
/* Once for each checkup, before it is written. */
void textfile_count(struct textfile *textfile, const struct report *report);

#endif
