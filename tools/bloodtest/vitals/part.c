// SPDX-License-Identifier: GPL-2.0
/* The vitals as a part of a checkup: when each probe is read. */
#include "core/capture.h"
#include "vitals/log.h"
#include "vitals/probe.h"
#include "vitals/store.h"

/* They start in this order and end in reverse, so the last hug the window. */
static const struct probe *const probes[] = {
	&cgroup_probe, &memory_probe, &load_probe, &tcp_probe, &link_probe, &interrupt_probe,
	&softirq_probe, &disk_probe, &paging_probe, &scheduler_probe, &pressure_probe,
};

struct readings {
	struct reader reader;
	struct rows before[ARRAY_SIZE(probes)];
	struct rows after[ARRAY_SIZE(probes)];
};

static void read_before(struct capture *capture)
{
	struct readings *readings = arena_alloc(&capture->arena, 1, sizeof(*readings));

	capture_state(capture, &vitals_part) = readings;
	readings->reader.root = "";
	readings->reader.cgroups = cgroup_mount();
	readings->reader.arena = &capture->arena;
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		probe_read(probes[i], &readings->reader, &readings->before[i], NULL);
}

static void read_after(struct capture *capture)
{
	struct readings *readings = capture_state(capture, &vitals_part);

	for (size_t i = ARRAY_SIZE(probes); i--;)
		probe_read(probes[i], &readings->reader, &readings->after[i], &readings->before[i]);
}

static int add_vitals(struct capture *capture, struct checkup *checkup)
{
	static struct kernel_log log;
	struct readings *readings = capture_state(capture, &vitals_part);
	struct sheet sheet = { .arena = &capture->arena };

	for (size_t i = ARRAY_SIZE(probes); i--;) {
		probe_compare(probes[i], &readings->before[i], &readings->after[i], &sheet);
		if (probes[i]->finish)
			probes[i]->finish(&readings->reader, &sheet, &readings->after[i]);
	}
	kernel_log_read(&log, &sheet);
	read_descriptors(&readings->reader, &sheet, checkup);
	read_mounts(&readings->reader, &sheet);
	sheet_save(&sheet, checkup->container);
	return 0;
}

static void free_readings(struct capture *capture)
{
	struct readings *readings = capture_state(capture, &vitals_part);

	if (readings)
		buffer_free(&readings->reader.buffer);
}

static int load_vitals(struct checkup *checkup)
{
	checkup_model(checkup, &vitals_part) = vitals_load(checkup);
	return 0;
}

const struct vitals *vitals_of(const struct checkup *checkup)
{
	return checkup_model(checkup, &vitals_part);
}

DEFINE_PART(vitals_part) = {
	.order = ORDER_VITALS,
	.name = "vitals",
	.before = read_before,
	.after = read_after,
	.add = add_vitals,
	.cleanup = free_readings,
	.load = load_vitals,
	.json = json_vitals,
};
