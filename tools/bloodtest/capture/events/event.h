/* SPDX-License-Identifier: GPL-2.0 */
/* Events, from perf's spelling to what the kernel opens. */
#ifndef BLOODTEST_EVENT_H
#define BLOODTEST_EVENT_H

#include <stdio.h>

#include "lib/util.h"

#define EVENT_SYSFS	"/sys"
#define PERF_RATE_LIMIT	"/proc/sys/kernel/perf_event_max_sample_rate"
#define EVENT_MAX_CPUS	8192
#define EVENT_MAX_TEXT	256

struct event {
	char name[EVENT_MAX_TEXT];	/* as it was typed, or from "name=" */
	u32 type;
	u32 flags;			/* BLOODTEST_EVENT_* */
	u64 config[3];
	u64 period;		/* from "period=", or 0 */
	double scale;			/* one event, in units; 0 with no unit */
	char unit[32];
	size_t cpus_size;		/* 0 if its PMU serves every CPU */
	u8 *cpus;
};

/*
 * Each parser returns false after it has told @why what is wrong. @sysfs is
 * where sysfs is mounted.
 */

/* parse.c */
bool event_parse(const char *sysfs, const char *text, size_t length, struct event *event,
		 FILE *why);
size_t event_length(const char *list);
void event_free(struct event *event);

/* generic.c */
bool generic_event(const char *name, struct event *event);
void generic_list(FILE *out);
bool event_is_clock(const struct event *event);
bool event_is_cycles(const struct event *event);

/* pmu.c */
bool pmu_open(const char *sysfs, const char *pmu, struct event *event, FILE *why);
bool pmu_terms(const char *sysfs, const char *pmu, char *terms, struct event *event, FILE *why);
bool pmu_with_event(const char *sysfs, const char *name, char *pmu, size_t size, FILE *why);
bool tracepoint_event(const char *sysfs, const char *system, const char *name,
		      struct event *event, FILE *why);
/* NOT_MEASURED on a kernel without perf. */
u64 perf_rate_limit(void);

/* list.c */
void list_word(FILE *out, const char *word, size_t *column);
void list_directory(FILE *out, const char *title, const char *path);

#endif
