// SPDX-License-Identifier: GPL-2.0
/* When each probe is read. */
#include "capture/probes/log.h"
#include "capture/probes/probe.h"
#include "capture/steps.h"
#include "model/vitals/ranges.h"

/* They start in this order and end in reverse, so the last hug the window. */
static const struct probe *const probes[] = {
	&cgroup_probe, &memory_probe, &load_probe, &tcp_probe, &link_probe, &interrupt_probe,
	&softirq_probe, &disk_probe, &paging_probe, &scheduler_probe, &pressure_probe,
};

struct probe_state {
	struct files files;
	struct rows before[ARRAY_SIZE(probes)];
	struct rows after[ARRAY_SIZE(probes)];
};

void probes_before(struct capture *capture)
{
	struct probe_state *state = arena_alloc(&capture->arena, 1, sizeof(*state));

	capture->probes = state;
	state->files.root = "";
	state->files.cgroups = cgroup_mount();
	state->files.arena = &capture->arena;
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		probe_read(probes[i], &state->files, &state->before[i], NULL);
}

void probes_after(struct capture *capture)
{
	struct probe_state *state = capture->probes;

	for (size_t i = ARRAY_SIZE(probes); i--;)
		probe_read(probes[i], &state->files, &state->after[i], &state->before[i]);
}

void add_vitals(struct capture *capture, struct checkup *checkup)
{
	static struct kernel_log log;
	struct probe_state *state = capture->probes;
	struct readings readings = { .arena = &capture->arena };

	for (size_t i = ARRAY_SIZE(probes); i--;) {
		probe_compare(probes[i], &state->before[i], &state->after[i], &readings);
		if (probes[i]->finish)
			probes[i]->finish(&state->files, &readings, &state->after[i]);
	}
	kernel_log_read(&log, &readings);
	read_descriptors(&state->files, &readings, checkup);
	read_mounts(&state->files, &readings);
	readings_save(&readings, checkup->container);
	ranges_save(checkup->container, capture->request->ranges);
}

void probes_free(struct capture *capture)
{
	struct probe_state *state = capture->probes;

	if (state)
		buffer_free(&state->files.buffer);
}
