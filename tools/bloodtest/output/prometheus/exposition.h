/* SPDX-License-Identifier: GPL-2.0 */
/* Writing Prometheus's text format. One bad line makes a reader drop the whole file. */
#ifndef BLOODTEST_EXPOSITION_H
#define BLOODTEST_EXPOSITION_H

#include <stdio.h>

#include "output/report.h"

#define MAX_LABEL_BYTES	200

struct series {
	char *labels;			/* as they go between the braces */
	double value;
};

/* struct prom prom = { .out = out }; */
struct prom {
	FILE *out;
	struct arena arena;		/* for anything that lasts until prom_end() */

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
void prom_family(struct prom *prom, const char *name, size_t limit, const char *help);
/*
 * @labels may be NULL. NAN is left out. Names that differ can be the same once
 * cut and made UTF-8, and a series must not come twice: the first is kept.
 */
void prom_put(struct prom *prom, const char * const *labels, double value);
/* A family of one series with no labels. */
void prom_single(struct prom *prom, const char *name, double value, const char *help);
void prom_end(struct prom *prom);

/* What stands in a label for @text: UTF-8, with no control characters, and cut to fit. */
char *label_value(const char *text, char value[MAX_LABEL_BYTES + 1]);

void prom_report(struct prom *prom, const struct report *report);
/* The chief culprit's program, else its cgroup, else its device; or NULL. */
const char *culprit_label(const struct finding *finding);

#endif
