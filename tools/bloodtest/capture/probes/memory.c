// SPDX-License-Identifier: GPL-2.0
/* Memory: how much there is, and how hard the kernel works to find more. */
#include "capture/probes/probe.h"

enum { TOTAL = 1, UNUSED, AVAILABLE, CACHED, DIRTY, SWAP_TOTAL, SWAP_FREE, SWAP_USED };

static void read_memory(struct files *files, struct rows *rows, struct rows *before)
{
	static const struct key keys[] = {
		{ "MemTotal", TOTAL }, { "MemFree", UNUSED }, { "MemAvailable", AVAILABLE },
		{ "Buffers", CACHED }, { "Cached", CACHED },
		{ "Dirty", DIRTY }, { "Writeback", DIRTY },
		{ "SwapTotal", SWAP_TOTAL }, { "SwapFree", SWAP_FREE }, {}
	};
	char *text = before ? read_rows_text(files, rows, "/proc/meminfo") : NULL;
	struct row *row;

	if (!text)
		return;
	row = rows_add(rows, NULL);
	parse_keys(text, keys, row);
	for (int counter = TOTAL; counter <= SWAP_FREE; counter++)
		row->counter[counter] *= 1024;
	if (row->have & OF(SWAP_FREE) && row->counter[SWAP_FREE] <= row->counter[SWAP_TOTAL])
		row_set(row, SWAP_USED, row->counter[SWAP_TOTAL] - row->counter[SWAP_FREE]);
}

static const struct formula memory_formulas[] = {
	{ METRIC_MEMORY_AVAILABLE, OF(AVAILABLE), 1, OF(TOTAL), FORMULA_LEVEL },
	{ METRIC_MEMORY_TOTAL, OF(TOTAL), 1, 0, FORMULA_LEVEL },
	{ METRIC_MEMORY_FREE, OF(UNUSED), 1, 0, FORMULA_LEVEL },
	{ METRIC_MEMORY_CACHED, OF(CACHED), 1, 0, FORMULA_LEVEL },
	{ METRIC_MEMORY_DIRTY, OF(DIRTY), 1, 0, FORMULA_LEVEL },
	{ METRIC_SWAP_USED, OF(SWAP_USED), 1, OF(SWAP_TOTAL), FORMULA_LEVEL | FORMULA_NEEDS_BASE },
};

const struct probe memory_probe = { .read = read_memory, PROBE_FORMULAS(memory_formulas) };

enum { BACKGROUND = 1, DIRECT, REFAULTS, MAJOR_FAULTS, SWAP_IN, SWAP_OUT, OOM_KILLS, STALLS };

static void read_paging(struct files *files, struct rows *rows, struct rows *before)
{
	static const struct key keys[] = {
		{ "pgscan_kswapd", BACKGROUND }, { "pgscan_direct", DIRECT },
		{ "workingset_refault_anon", REFAULTS }, { "workingset_refault_file", REFAULTS },
		{ "workingset_refault", REFAULTS },	/* before Linux 5.9 */
		{ "pgmajfault", MAJOR_FAULTS }, { "pswpin", SWAP_IN }, { "pswpout", SWAP_OUT },
		{ "oom_kill", OOM_KILLS },
		{ "allocstall_dma", STALLS }, { "allocstall_dma32", STALLS },
		{ "allocstall_normal", STALLS }, { "allocstall_high", STALLS },
		{ "allocstall_movable", STALLS }, {}
	};
	char *text = read_rows_text(files, rows, "/proc/vmstat");
	struct row *row, *old = before ? rows_find(before, NULL) : NULL;

	if (!text)
		return;
	row = rows_add(rows, NULL);
	parse_keys(text, keys, row);
	/*
	 * Newer kernels count a scan that only a cgroup's limit asked for as direct
	 * too. Such a scan is never a stall, so without one it was all of that kind.
	 */
	if (old && old->have & row->have & OF(STALLS) &&
	    row->counter[STALLS] == old->counter[STALLS])
		row->counter[DIRECT] = old->counter[DIRECT];
}

static const struct formula paging_formulas[] = {
	{ METRIC_RECLAIM_BACKGROUND, OF(BACKGROUND), 1, OF(ROW_TIME), FORMULA_PAGES },
	{ METRIC_RECLAIM_DIRECT, OF(DIRECT), 1, OF(ROW_TIME), FORMULA_PAGES },
	{ METRIC_REFAULTS, OF(REFAULTS), 1, OF(ROW_TIME), FORMULA_PAGES },
	{ METRIC_MAJOR_FAULTS, OF(MAJOR_FAULTS), 1, OF(ROW_TIME), 0 },
	{ METRIC_SWAP_IN, OF(SWAP_IN), 1, OF(ROW_TIME), FORMULA_PAGES },
	{ METRIC_SWAP_OUT, OF(SWAP_OUT), 1, OF(ROW_TIME), FORMULA_PAGES },
	{ METRIC_OOM_KILLS, OF(OOM_KILLS), 1, 0, 0 },
};

const struct probe paging_probe = { .read = read_paging, PROBE_FORMULAS(paging_formulas) };
