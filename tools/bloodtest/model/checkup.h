/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A checkup's models: always of the whole machine, and loaded from the container
 * alone, so that a saved checkup reads just as the live one did.
 */
#ifndef BLOODTEST_CHECKUP_H
#define BLOODTEST_CHECKUP_H

#include <stdio.h>

#include "file/streams.h"

struct checkup {
	struct container *container;
	struct arena *arena;		/* the container's: the models live here */
	struct about about;
	u64 window_ns;			/* as measured; never 0 */
	bool ran_long;			/* well over what was asked */
	u64 cost_ns;			/* the tool's own CPU time, or NOT_MEASURED */
	/* None is NULL; each has a header here. */
	const struct waits *waits;
	const struct accounts *accounts;
	const struct profile *profile;
	const struct counters *counters;
	const struct stuck *stuck;
	const struct vitals *vitals;
};

/*
 * Takes over @container, which may be NULL after a failure. @ranges is NULL, or
 * has what --range gave for each metric. Returns NULL after fail().
 */
struct checkup *checkup_load(struct container *container, const char *const *ranges);
/* Its two halves, for a capture, which adds streams in between. The first has the accounts. */
struct checkup *checkup_open(struct container *container);
struct checkup *checkup_complete(struct checkup *checkup, const char *const *ranges);
/* The bytes of a saved file. Errors in writing to @out are the caller's to find. */
int checkup_write(FILE *out, const struct checkup *checkup);
void checkup_free(const struct checkup *checkup);

static inline bool checkup_has(const struct checkup *checkup, u64 what)
{
	return checkup->about.measured & what;
}

/* The source's name in a sentence. */
const char *checkup_source(const struct checkup *checkup);
/* "2026-12-25 10:14:03": when it began, by the clock of the machine that took it. */
const char *checkup_time(const struct checkup *checkup);

/* Why @what is missing, as struct saved_reason has it; or NULL. */
const char *checkup_reason(const struct checkup *checkup, const char *what);
void put_reason(struct container *container, const char *what, const char *reason);

/* Records lost: one entry for each name of a stream, in order of name. */
struct dropped {
	const char *stream;
	u64 count;
	bool overwritten;
};

const struct dropped *checkup_dropped(const struct checkup *checkup, size_t *count);

#endif
