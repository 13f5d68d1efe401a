// SPDX-License-Identifier: GPL-2.0
/* The events that have the same name on every machine. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "capture/events/event.h"

#define HARDWARE(id)	PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id)	PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct generic {
	char name[24];
	char alias[24];
	u32 type;
	u32 config;
} generics[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", "", HARDWARE(INSTRUCTIONS) },
	{ "cache-references", "", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", "", HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", "", HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", "", HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", "", HARDWARE(REF_CPU_CYCLES) },
	{ "cpu-clock", "", SOFTWARE(CPU_CLOCK) },
	{ "task-clock", "", SOFTWARE(TASK_CLOCK) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", "", SOFTWARE(EMULATION_FAULTS) },
	{ "cgroup-switches", "", SOFTWARE(CGROUP_SWITCHES) },
	{ }
};

static const char caches[PERF_COUNT_HW_CACHE_MAX][12] = {
	[PERF_COUNT_HW_CACHE_L1D] = "L1-dcache",
	[PERF_COUNT_HW_CACHE_L1I] = "L1-icache",
	[PERF_COUNT_HW_CACHE_LL] = "LLC",
	[PERF_COUNT_HW_CACHE_DTLB] = "dTLB",
	[PERF_COUNT_HW_CACHE_ITLB] = "iTLB",
	[PERF_COUNT_HW_CACHE_BPU] = "branch",
	[PERF_COUNT_HW_CACHE_NODE] = "node",
};

/* Each has the result ACCESS first, and MISS second. */
static const char accesses[PERF_COUNT_HW_CACHE_OP_MAX][PERF_COUNT_HW_CACHE_RESULT_MAX][20] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "-loads", "-load-misses" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "-stores", "-store-misses" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "-prefetches", "-prefetch-misses" },
};

static bool cache_access(const char *name, unsigned int cache, struct event *event)
{
	for (unsigned int op = 0; op < PERF_COUNT_HW_CACHE_OP_MAX; op++) {
		for (unsigned int result = 0; result < PERF_COUNT_HW_CACHE_RESULT_MAX; result++) {
			if (strcmp(name, accesses[op][result]))
				continue;
			event->type = PERF_TYPE_HW_CACHE;
			event->config[0] = cache | op << 8 | result << 16;
			return true;
		}
	}
	return false;
}

static bool cache_event(const char *name, struct event *event)
{
	for (unsigned int cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++) {
		size_t length = strlen(caches[cache]);

		if (!strncmp(name, caches[cache], length))
			return cache_access(name + length, cache, event);
	}
	return false;
}

static bool raw_event(const char *name, struct event *event)
{
	size_t digits;

	if (*name++ != 'r')
		return false;
	if (!strncmp(name, "0x", 2))
		name += 2;
	digits = strspn(name, "0123456789abcdefABCDEF");
	if (!digits || digits > 16 || name[digits])
		return false;
	event->type = PERF_TYPE_RAW;
	event->config[0] = strtoull(name, NULL, 16);
	return true;
}

bool generic_event(const char *name, struct event *event)
{
	if (!*name)
		return false;
	for (const struct generic *generic = generics; *generic->name; generic++) {
		if (strcmp(name, generic->name) && strcmp(name, generic->alias))
			continue;
		event->type = generic->type;
		event->config[0] = generic->config;
		return true;
	}
	return cache_event(name, event) || raw_event(name, event);
}

static void list_type(FILE *out, const char *title, u32 type)
{
	size_t column = 0;

	fprintf(out, "\n%s:", title);
	for (const struct generic *generic = generics; *generic->name; generic++)
		if (generic->type == type)
			list_word(out, generic->name, &column);
}

void generic_list(FILE *out)
{
	size_t column = 0;

	list_type(out, "Software events", PERF_TYPE_SOFTWARE);
	list_type(out, "With a hardware PMU", PERF_TYPE_HARDWARE);
	fputs("\nWith a hardware PMU, also rHEX, and one of these caches:", out);
	for (unsigned int cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++)
		list_word(out, caches[cache], &column);
	fputs("\nfollowed by one of:", out);
	column = 0;
	for (unsigned int op = 0; op < PERF_COUNT_HW_CACHE_OP_MAX; op++)
		for (unsigned int result = 0; result < PERF_COUNT_HW_CACHE_RESULT_MAX; result++)
			list_word(out, accesses[op][result], &column);
}

bool event_is_clock(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE &&
	       (event->config[0] == PERF_COUNT_SW_CPU_CLOCK ||
		event->config[0] == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_cycles(const struct event *event)
{
	return event->type == PERF_TYPE_HARDWARE &&
	       (event->config[0] == PERF_COUNT_HW_CPU_CYCLES ||
		event->config[0] == PERF_COUNT_HW_REF_CPU_CYCLES);
}
