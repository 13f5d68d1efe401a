// SPDX-License-Identifier: GPL-2.0
/* From the kernel's reading on each CPU to one count, and the CPUs that it leaves out. */
#include <errno.h>

#include "model/coverage.h"

static const struct {
	int error;
	const char *text;
} reasons[] = {
	{ ENODEV, "offline" },
	{ ECANCELED, "nohz_full, so left alone without --nohz-full" },
	{ ENOENT, "no PMU here has this event" },
	{ EOPNOTSUPP, "the PMU cannot do that with this event" },
	{ EINVAL, "the PMU refused these settings" },
	{ EACCES, "not permitted" },
	{ EPERM, "not permitted" },
	{ EBUSY, "another program holds the PMU" },
	{ EAGAIN, "another program holds the PMU" },
	{ ENOMEM, "no memory" },
	{ ETIMEDOUT, "a CPU did not answer an interrupt in time" },
};

static const char never_ran[] = "it never had a turn on the PMU";
static const char not_served[] = "not among the CPUs of its PMU";

const char *event_error(int error)
{
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (reasons[i].error == error)
			return reasons[i].text;
	return "the event did not open";
}

/* A file can be from another architecture. Of the reasons, only these three differ. */
static int local_error(const struct event_count *count)
{
	switch (count->generic_error) {
	case 95:
		return EOPNOTSUPP;
	case 110:
		return ETIMEDOUT;
	case 125:
		return ECANCELED;
	}
	return count->generic_error ?: count->error;
}

static const char *why_missed(const struct event_count *reading)
{
	if (reading->error)
		return event_error(local_error(reading));
	if (!measured(reading->value) || !measured(reading->enabled_ns) ||
	    !measured(reading->running_ns))
		return "not recorded";
	return reading->running_ns ? NULL : never_ran;
}

/* value * enabled_ns passes 64 bits within seconds. */
static u64 scaled(const struct event_count *reading)
{
	long double value = reading->value;

	if (reading->running_ns >= reading->enabled_ns)
		return reading->value;
	value = value * reading->enabled_ns / reading->running_ns + 0.5L;
	return value < (long double)(NOT_MEASURED - 1) ? (u64)value : NOT_MEASURED - 1;
}

static void add_missed(struct coverage *coverage, u32 cpu, const char *reason)
{
	coverage->missed[coverage->nr_missed++] = (struct missed_cpu){ cpu, reason };
}

static void add_reading(struct coverage *coverage, const struct event_count *reading)
{
	const char *reason = why_missed(reading);

	if (!reason || reason == never_ran) {
		coverage->enabled_ns = add_measured(coverage->enabled_ns, reading->enabled_ns);
		coverage->running_ns = add_measured(coverage->running_ns,
						    min(reading->running_ns, reading->enabled_ns));
	}
	if (reason) {
		add_missed(coverage, reading->cpu, reason);
		return;
	}
	coverage->cpus[coverage->nr_cpus++] = reading->cpu;
	coverage->raw = add_measured(coverage->raw, reading->value);
	coverage->value = add_measured(coverage->value, scaled(reading));
	coverage->covered = add_measured(coverage->covered, reading->covered);
}

static int by_cpu(const void *a, const void *b)
{
	return compare_u64(((const struct event_count *)a)->cpu,
			   ((const struct event_count *)b)->cpu);
}

/* The readings of one event, by CPU. */
static void find_readings(struct container *container, const struct layout *layout, u32 event,
			  struct buffer *found)
{
	for_each_stream(stream, container, layout->name) {
		struct field index = stream_field(stream, "event");
		struct event_count reading;
		struct loader loader;

		loader_init(&loader, stream, layout);
		for_each_record(record, i, stream) {
			if (or_zero(field_u64(&index, record)) != event)
				continue;
			loader_get(&loader, record, &reading);
			buffer_add(found, &reading, sizeof(reading));
		}
	}
	sort(found->data, found->size / sizeof(struct event_count), sizeof(struct event_count),
	     by_cpu);
}

void coverage_load(struct checkup *checkup, const struct layout *layout, u32 event,
		   struct coverage *coverage)
{
	const struct accounts *accounts = checkup->accounts;
	const struct event_count *readings;
	struct buffer found = {};
	size_t count, next = 0;

	find_readings(checkup->container, layout, event, &found);
	readings = (const void *)found.data;
	count = found.size / sizeof(*readings);
	*coverage = (struct coverage){
		.raw = NOT_MEASURED, .value = NOT_MEASURED, .covered = NOT_MEASURED,
		.enabled_ns = NOT_MEASURED, .running_ns = NOT_MEASURED,
	};
	if (!count)
		return;
	coverage->cpus = arena_alloc(checkup->arena, count, sizeof(*coverage->cpus));
	coverage->missed = arena_alloc(checkup->arena, count + accounts->nr_cpus,
				       sizeof(*coverage->missed));

	for (size_t i = 0; i < accounts->nr_cpus; i++) {
		const struct cpu *cpu = &accounts->cpus[i];

		while (next < count && readings[next].cpu < cpu->cpu)
			add_reading(coverage, &readings[next++]);
		if (cpu->online_ns && (next == count || readings[next].cpu != cpu->cpu))
			add_missed(coverage, cpu->cpu, not_served);
	}
	while (next < count)
		add_reading(coverage, &readings[next++]);
	buffer_free(&found);
}

const char *coverage_why_none(const struct coverage *coverage)
{
	const char *why = "not recorded";

	/* A CPU that was never tried says nothing about the event. */
	for (size_t i = 0; i < coverage->nr_missed; i++) {
		const char *reason = coverage->missed[i].reason;

		if (reason == event_error(ENODEV) || reason == event_error(ECANCELED))
			why = reason;
		else if (reason != not_served)
			return reason;
	}
	return why;
}
