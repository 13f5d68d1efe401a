// SPDX-License-Identifier: GPL-2.0
/*
 * Interrupts and softirqs. Both files are a grid with a column for each CPU and
 * a line for each source; we keep the sums each way.
 */
#include <stdio.h>
#include <string.h>

#include "capture/probes/probe.h"

enum { ON_CPU = 1, FROM_SOURCE };

/* "27:" needs its device, the line's last word; "LOC:" and "NET_RX:" say it all. */
static void add_source(struct rows *rows, char *name, const char *rest, u64 count)
{
	const char *device = strrchr(rest, ' ');
	char text[96];

	name[strcspn(name, ":")] = '\0';
	if (*name >= '0' && *name <= '9') {
		/* The colon also keeps it apart from the CPU of that number. */
		snprintf(text, sizeof(text), "%s:%s", name, device ? device + 1 : "");
		name = text;
	}
	row_set(rows_add(rows, name), FROM_SOURCE, count);
}

static void read_grid(struct files *files, struct rows *rows, const char *path)
{
	char *text = read_rows_text(files, rows, path);
	char *line = text ? take_line(&text) : NULL;
	size_t nr_cpus;
	char *name;

	if (!line)
		return;
	while ((name = take_word(&line)))
		if (!strncmp(name, "CPU", 3))
			row_set(rows_add(rows, name + 3), ON_CPU, 0);
	nr_cpus = rows->count;

	while ((line = take_line(&text))) {
		u64 count, total = 0;

		name = take_word(&line);
		/* These hold one figure for the whole machine. */
		if (!name || !strcasecmp(name, "ERR:") || !strcmp(name, "MIS:"))
			continue;
		for (size_t cpu = 0; cpu < nr_cpus && take_number(&line, &count); cpu++) {
			rows->list[cpu].counter[ON_CPU] += count;
			total += count;
		}
		add_source(rows, name, line, total);
	}
}

static void read_interrupts(struct files *files, struct rows *rows, struct rows *before)
{
	read_grid(files, rows, "/proc/interrupts");
}

static void read_softirqs(struct files *files, struct rows *rows, struct rows *before)
{
	read_grid(files, rows, "/proc/softirqs");
}

#define GRID	(FORMULA_WRAPS | FORMULA_OPTIONAL)

static const struct formula interrupt_formulas[] = {
	{ METRIC_INTERRUPTS, OF(ON_CPU), 1, OF(ROW_TIME), GRID },
	{ METRIC_INTERRUPT_SOURCE, OF(FROM_SOURCE), 1, OF(ROW_TIME), GRID | FORMULA_NONZERO },
};

static const struct formula softirq_formulas[] = {
	{ METRIC_SOFTIRQS, OF(ON_CPU), 1, OF(ROW_TIME), GRID },
	{ METRIC_SOFTIRQ_SOURCE, OF(FROM_SOURCE), 1, OF(ROW_TIME), GRID | FORMULA_NONZERO },
};

const struct probe interrupt_probe = {
	.read = read_interrupts, PROBE_FORMULAS(interrupt_formulas)
};

const struct probe softirq_probe = { .read = read_softirqs, PROBE_FORMULAS(softirq_formulas) };
