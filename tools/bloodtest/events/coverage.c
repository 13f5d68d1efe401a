// SPDX-License-Identifier: GPL-2.0
/* From the kernel's reading on each CPU to one count, and the CPUs that it leaves out. */
#include <errno.h>

#include "accounting/accounts.h"
#include "core/json.h"
#include "core/text.h"
#include "events/coverage.h"

static const struct member reading_members[] = {
	MEMBER(struct reading, event),
	MEMBER(struct reading, cpu),
	MEMBER_SIGNED(struct reading, error),
	MEMBER(struct reading, value),
	MEMBER(struct reading, enabled_ns),
	MEMBER(struct reading, running_ns),
	MEMBER(struct reading, covered),
};

const struct layout sampling_layout = LAYOUT("sampling", struct reading, reading_members);
const struct layout counters_layout = LAYOUT("counters", struct reading, reading_members);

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

static const char *why_missed(const struct reading *reading)
{
	if (reading->error)
		return event_error(reading->error);
	if (!measured(reading->value) || !measured(reading->enabled_ns) ||
	    !measured(reading->running_ns))
		return "not recorded";
	return reading->running_ns ? NULL : never_ran;
}

/* value * enabled_ns passes 64 bits within seconds. */
static u64 scaled(const struct reading *reading)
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

static void add_reading(struct coverage *coverage, const struct reading *reading)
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
	return compare_u64(((const struct reading *)a)->cpu, ((const struct reading *)b)->cpu);
}

/* The readings of one event, by CPU. */
static void find_readings(struct container *container, const struct layout *layout, u32 event,
			  struct buffer *found)
{
	for_each_stream(stream, container, layout->name) {
		struct field index = stream_field(stream, "event");
		struct reading reading;
		struct loader loader;

		loader_init(&loader, stream, layout);
		for_each_record(record, i, stream) {
			if (or_zero(field_u64(&index, record)) != event)
				continue;
			loader_get(&loader, record, &reading);
			buffer_add(found, &reading, sizeof(reading));
		}
	}
	sort(found->data, found->size / sizeof(struct reading), sizeof(struct reading), by_cpu);
}

void coverage_load(struct checkup *checkup, const struct layout *layout, u32 event,
		   struct coverage *coverage)
{
	const struct accounts *accounts = checkup->accounts;
	const struct reading *readings;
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

/* Names the CPUs that were missed for the reason of the first, as "1-3, 8". */
static size_t list_cpus(const struct missed_cpu *missed, size_t count, struct buffer *list)
{
	size_t listed = 0;

	for (size_t first = 0, last; first < count; first = last + 1) {
		last = first;
		if (missed[first].reason != missed->reason)
			continue;
		while (last + 1 < count && missed[last + 1].reason == missed->reason &&
		       missed[last + 1].cpu == missed[last].cpu + 1)
			last++;
		list->size += sprintf(buffer_reserve(list, 16), "%s%u", listed ? ", " : "",
				      missed[first].cpu);
		if (last > first)
			list->size += sprintf(buffer_reserve(list, 16), "-%u", missed[last].cpu);
		listed += last - first + 1;
	}
	return listed;
}

void coverage_print(struct text *text, int indent, const char *verb,
		    const struct coverage *coverage)
{
	const char *told[ARRAY_SIZE(reasons) + 4];
	size_t nr_told = 0;

	for (size_t i = 0; i < coverage->nr_missed && nr_told < ARRAY_SIZE(told); i++) {
		const struct missed_cpu *missed = &coverage->missed[i];
		struct buffer list = {};
		size_t n = 0;

		while (n < nr_told && told[n] != missed->reason)
			n++;
		if (n < nr_told)
			continue;
		told[nr_told++] = missed->reason;
		n = list_cpus(missed, coverage->nr_missed - i, &list);
		text_tab(text, indent);
		text_wrap(text, indent + 2, "Not %s on CPU%s %s: %s.", verb, n > 1 ? "s" : "",
			  list.data, missed->reason);
		text_newline(text);
		buffer_free(&list);
	}
}

void coverage_json(struct json *json, const struct coverage *coverage)
{
	json_u64(json, "enabled_ns", coverage->enabled_ns);
	json_u64(json, "running_ns", coverage->running_ns);
	json_double(json, "measured_percent", percent(coverage->running_ns, coverage->enabled_ns));
	json_array(json, "cpus");
	for (size_t i = 0; i < coverage->nr_cpus; i++)
		json_u64(json, NULL, coverage->cpus[i]);
	json_end(json);
	json_array(json, "missed_cpus");
	for (size_t i = 0; i < coverage->nr_missed; i++) {
		json_object(json, NULL);
		json_u64(json, "cpu", coverage->missed[i].cpu);
		json_string(json, "reason", coverage->missed[i].reason);
		json_end(json);
	}
	json_end(json);
}
