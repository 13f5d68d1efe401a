// SPDX-License-Identifier: GPL-2.0
/* From an option's text to an event in the request that starts a checkup. */
#include <stdlib.h>

#include "core/cli.h"
#include "events/request.h"

static bool nohz_full;

static int set_nohz_full(const char *value)
{
	nohz_full = true;
	return 0;
}

DEFINE_OPTION(nohz_full_option) = {
	.order = 250,
	.name = "nohz-full",
	.help = "sample and count on nohz_full CPUs too, which interrupts them",
	.group = FOR_CAPTURE,
	.set = set_nohz_full,
};

void events_changed(struct capture *capture)
{
	struct bloodtest_start *start = &capture->start;

	start->flags &= ~BLOODTEST_START_NOHZ_FULL;
	if (nohz_full && (start->sample_event || start->nr_counters))
		start->flags |= BLOODTEST_START_NOHZ_FULL;
}

int event_option(const char *option, const char *text, size_t length, struct event *event)
{
	char *why = NULL, *choices;
	size_t size;
	FILE *out = open_memstream(&why, &size);
	bool parsed;

	if (!out)
		return fail("out of memory");
	parsed = event_parse(EVENT_SYSFS, text, length, event, out);
	fclose(out);
	if (!parsed) {
		choices = why;
		fail("%s '%.*s': %s", option, (int)length, text, strsep(&choices, "\n"));
		if (choices)
			fprintf(stderr, "%s\n", choices);
	}
	free(why);
	return parsed ? 0 : -1;
}

void event_request(const struct event *event, struct bloodtest_event *request)
{
	*request = (struct bloodtest_event){
		.type = event->type,
		.flags = event->flags,
		.config = event->config[0],
		.config1 = event->config[1],
		.config2 = event->config[2],
		.cpus = (uintptr_t)event->cpus,
		.cpus_size = event->cpus_size,
	};
}
