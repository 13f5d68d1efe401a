/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of a report. They only format: the models have the figures. */
#ifndef BLOODTEST_FORMAT_H
#define BLOODTEST_FORMAT_H

#include <stdio.h>

#include "core/checkup.h"

struct format {
	int order;			/* 10 text, 20 json, then others */
	const char *name;
	bool binary;			/* is not for a terminal */
	bool hidden;			/* an option of its own sets settings.format */
	/* 0 or fail(). Errors in writing to @out are the caller's to find. */
	int (*render)(FILE *out, const struct checkup *checkup);
	/* Optional: the exit status after a report, in place of 0 or the command's. */
	int (*status)(const struct checkup *checkup);
	/* Optional: there is no report, or the usage was bad. Returns the exit status. */
	int (*failed)(const char *why);
};

DECLARE_TABLE(format);

/* DEFINE_FORMAT(html_format) = { .order = 30, ... }; it is not static. */
#define DEFINE_FORMAT(name) \
	extern const struct format name; TABLE_ENTRY(format, name); const struct format name

extern const struct format text_format, json_format;

/* NULL if there is none. */
const struct format *format_find(const char *name);

#endif
