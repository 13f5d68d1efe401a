// SPDX-License-Identifier: GPL-2.0
/*
 * Events counted over the window. The counts are left unscaled, with the times
 * that say how much of the window each one saw.
 */
#include "event.h"

struct counter_record {
	struct bloodtest_count count;
	u32 event;
} __aligned(8);

static const struct bloodtest_field counter_fields[] = {
	BLOODTEST_COUNT_FIELDS,
	BLOODTEST_FIELD(struct counter_record, u32, event),
};

static const struct bloodtest_layout counter_layout =
	BLOODTEST_LAYOUT("counters", struct counter_record, counter_fields);

static int counters_prepare(struct bloodtest_checkup *checkup, void *data,
			    const struct bloodtest_config *config)
{
	struct bloodtest_pages *records;
	unsigned long nr_records = 0;
	int cpu;

	for (unsigned int i = 0; i < config->nr_counters; i++)
		nr_records += cpumask_weight(config->counters[i].cpus);
	records = bloodtest_add_table(checkup, &counter_layout, nr_records);
	if (IS_ERR(records))
		return PTR_ERR(records);

	for (unsigned int i = 0; i < config->nr_counters; i++) {
		const struct bloodtest_event_config *event = &config->counters[i];

		bloodtest_event_ping(checkup, event);
		for_each_cpu(cpu, event->cpus) {
			struct counter_record *record = bloodtest_pages_append(records);

			record->event = i;
			bloodtest_event_open(checkup, event, cpu, &record->count, NULL, NULL);
			if (bloodtest_yield())
				return -EINTR;
		}
	}
	return 0;
}

const struct bloodtest_collector bloodtest_counters_collector = {
	.needs		= BLOODTEST_COLLECT(events),
	.prepare	= counters_prepare,
};
