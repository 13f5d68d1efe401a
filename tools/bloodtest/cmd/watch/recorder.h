/* SPDX-License-Identifier: GPL-2.0 */
/* What watch does with each checkup: remember it, and save it if it is news. */
#ifndef BLOODTEST_RECORDER_H
#define BLOODTEST_RECORDER_H

#include <stdio.h>

#include "cmd/watch/store.h"
#include "output/report.h"

#define MAX_BEFORE	100

/* When a finding was last saved at some severity, and who was behind it. */
struct saved_finding {
	u64 when_ns;			/* 0: never */
	u32 culprit;			/* a hash */
};

struct recorder {
	/* The caller sets these, and leaves the rest zero. */
	struct store store;
	enum severity least;		/* that is saved */
	size_t before;			/* how many to save with a finding */
	u64 again_ns;			/* how often to save one that lasts */

	u64 nr_saved;
	u64 nr_errors;

	struct kept recent[1 + MAX_BEFORE];	/* unsaved, the newest first */
	size_t nr_recent;
	struct saved_finding saved[NR_FINDINGS][SEVERITY_CRITICAL + 1];
};

/* Tells @log what it saved. Returns whether it tried to. */
bool recorder_add(struct recorder *recorder, const struct report *report, FILE *log);
/* Frees the checkups that it remembers. */
void recorder_forget(struct recorder *recorder);

#endif
