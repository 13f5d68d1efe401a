/* SPDX-License-Identifier: GPL-2.0 */
/* Writing Prometheus's text format. One bad line makes a reader drop the whole file. */
#ifndef BLOODTEST_METRICS_H
#define BLOODTEST_METRICS_H

#include <stdio.h>

#include "core/util.h"

#define MAX_LABEL_BYTES	200

struct series {
	char *labels;			/* as they go between the braces */
	double value;
};

/* struct metrics metrics = { .out = out }; */
struct metrics {
	FILE *out;
	struct arena arena;		/* for anything that lasts until metrics_end() */

	const char *name;
	const char *help;
	size_t limit;
	struct buffer series;
};

/* LABELS("disk", name, "cgroup", path). A label whose value is NULL is left out. */
#define LABELS(...)	((const char * const[]){ __VA_ARGS__, NULL })

/*
 * Begins the family "bloodtest_@name", which takes the first @limit series that
 * it is given, and is left out if it gets none. A name that ends in "_total" is
 * a counter's.
 */
void metric(struct metrics *metrics, const char *name, size_t limit, const char *help);
/*
 * @labels may be NULL. NAN is left out. Names that differ can be the same once
 * cut and made UTF-8, and a series must not come twice: the first is kept.
 */
void metric_put(struct metrics *metrics, const char * const *labels, double value);
/* A family of one series with no labels. */
void metric_single(struct metrics *metrics, const char *name, double value, const char *help);
void metrics_end(struct metrics *metrics);

/* What stands in a label for @text: UTF-8, with no control characters, and cut to fit. */
char *label_value(const char *text, char value[MAX_LABEL_BYTES + 1]);

struct checkup;
struct finding;

void metrics_of_checkup(struct metrics *metrics, const struct checkup *checkup);
/* The chief culprit's program, else its cgroup, else its device; or NULL. */
const char *culprit_label(const struct finding *finding);

#endif
