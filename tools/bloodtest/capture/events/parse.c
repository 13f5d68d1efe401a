// SPDX-License-Identifier: GPL-2.0
/*
 * The spelling of an event:
 *
 *	NAME[:MODIFIERS]
 *	NAME/TERMS/[MODIFIERS]
 *	PMU/TERMS/[MODIFIERS]
 *	SYSTEM:TRACEPOINT
 */
#include <limits.h>
#include <linux/bloodtest.h>
#include <stdlib.h>
#include <string.h>

#include "capture/events/event.h"

/* The length of the first event in a list; commas between slashes are its own. */
size_t event_length(const char *list)
{
	bool in_terms = false;
	size_t length;

	for (length = 0; list[length] && (in_terms || list[length] != ','); length++)
		in_terms ^= list[length] == '/';
	return length;
}

static bool is_modifiers(const char *text)
{
	return !text[strspn(text, "ukhpPGHISDWeb")];
}

static bool apply_modifiers(const char *text, struct event *event, FILE *why)
{
	if (text[strspn(text, "uk")]) {
		fprintf(why, "the modifiers are u (user code) and k (the kernel), not '%s'", text);
		return false;
	}
	if (*text && !strchr(text, 'u'))
		event->flags |= BLOODTEST_EVENT_EXCLUDE_USER;
	if (*text && !strchr(text, 'k'))
		event->flags |= BLOODTEST_EVENT_EXCLUDE_KERNEL;
	return true;
}

static bool parse_with_terms(const char *sysfs, char *rest, struct event *event, FILE *why)
{
	const char *pmu = strsep(&rest, "/");
	char *terms = strsep(&rest, "/");

	if (!rest) {
		fputs("its terms need a closing slash, as in cpu/event=0x3c/", why);
		return false;
	}
	if (generic_event(pmu, event))
		pmu = NULL;
	else if (!pmu_open(sysfs, pmu, event, why))
		return false;
	return pmu_terms(sysfs, pmu, terms, event, why) &&
	       apply_modifiers(rest + (*rest == ':'), event, why);
}

static bool parse_name(const char *sysfs, char *rest, struct event *event, FILE *why)
{
	char *name = strsep(&rest, ":");
	char pmu[NAME_MAX + 1];

	if (generic_event(name, event))
		return apply_modifiers(rest ?: "", event, why);
	if (rest && !is_modifiers(rest))
		return tracepoint_event(sysfs, name, rest, event, why);
	return pmu_with_event(sysfs, name, pmu, sizeof(pmu), why) &&
	       pmu_open(sysfs, pmu, event, why) && pmu_terms(sysfs, pmu, name, event, why) &&
	       apply_modifiers(rest ?: "", event, why);
}

bool event_parse(const char *sysfs, const char *text, size_t length, struct event *event,
		 FILE *why)
{
	char copy[EVENT_MAX_TEXT] = "";

	memset(event, 0, sizeof(*event));
	if (!length || length >= sizeof(copy)) {
		fprintf(why, "an event's name has 1 to %d characters", EVENT_MAX_TEXT - 1);
		return false;
	}
	memcpy(copy, text, length);
	memcpy(event->name, text, length);
	if (!(strchr(copy, '/') ? parse_with_terms : parse_name)(sysfs, copy, event, why)) {
		event_free(event);
		return false;
	}
	if (event_is_clock(event)) {
		event->scale = 1;
		strcpy(event->unit, "ns");
	}
	return true;
}

void event_free(struct event *event)
{
	free(event->cpus);
	event->cpus = NULL;
	event->cpus_size = 0;
}
