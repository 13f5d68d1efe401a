// SPDX-License-Identifier: GPL-2.0
/* The text report's tables of processes: by CPU, by I/O and by memory. */
#include <sys/wait.h>

#include "output/text/sections.h"

#define HOTTEST_WIDTH	15
#define INDENT		2

enum kind { SHARE, BYTES, COUNT };

/* A list of these ends with an empty one. */
struct column {
	const char *title;
	int width;
	enum kind kind;
	size_t offset;			/* in struct group */
};

#define COLUMN(title, width, kind, member) \
	{ title, width, kind, offsetof(struct group, member) }

static const struct column who_columns[] = {
	COLUMN("CPU", 7, SHARE, usage.cpu_ns),
	COLUMN("WAITED", 7, SHARE, usage.wait_ns),
	COLUMN("READ", 7, BYTES, usage.read_bytes),
	COLUMN("WRITTEN", 8, BYTES, usage.write_bytes),
	COLUMN("RSS", 7, BYTES, rss_bytes),
	{}
};

static const struct column io_columns[] = {
	COLUMN("READ", 7, BYTES, usage.read_bytes),
	COLUMN("WRITTEN", 8, BYTES, usage.write_bytes),
	{}
};

static const struct column memory_columns[] = {
	COLUMN("FAULTS", 7, COUNT, usage.minor_faults),
	COLUMN("MAJOR", 8, COUNT, usage.major_faults),
	COLUMN("RSS", 7, BYTES, rss_bytes),
	{}
};

static const struct column exit_columns[] = {
	COLUMN("CPU", 7, SHARE, usage.cpu_ns),
	COLUMN("READ", 7, BYTES, usage.read_bytes),
	COLUMN("WRITTEN", 8, BYTES, usage.write_bytes),
	{}
};

struct table {
	struct text *text;
	const struct report *report;
	const struct column *columns;
	bool hottest;
	int label_width;
	struct group rest;
	size_t nr_left_out;
};

static void print_titles(struct table *table, const char *title)
{
	const struct column *column;
	struct text *text = table->text;

	table->label_width = TEXT_WIDTH - (table->hottest ? INDENT + HOTTEST_WIDTH : 0);
	for (column = table->columns; column->title; column++)
		table->label_width -= column->width;
	text_gap(text);
	text_style(text, STYLE_BOLD);
	text_left(text, table->label_width, title);
	for (column = table->columns; column->title; column++)
		text_right(text, column->width, column->title);
	if (table->hottest)
		text_printf(text, "%*sHOTTEST", INDENT, "");
	text_style(text, STYLE_PLAIN);
	text_newline(text);
}

static void print_figures(const struct table *table, const struct group *row)
{
	struct text *text = table->text;
	const char *hottest = NULL;

	text_tab(text, table->label_width);
	for (const struct column *column = table->columns; column->title; column++) {
		u64 value = *(const u64 *)((const char *)row + column->offset);
		struct shown shown;

		if (column->kind == SHARE)
			shown = show_percent(percent(value, table->report->checkup->window_ns));
		else
			shown = column->kind == BYTES ? show_bytes(value) : show_count(value);
		text_tab(text, text->column + 1);
		text_right(text, column->width - 1, shown.s);
	}
	if (table->hottest && row->count)
		hottest = profile_hottest_label(table->report->profile, row->processes, row->count);
	if (hottest) {
		text_tab(text, text->column + INDENT);
		text_left(text, TEXT_WIDTH - text->column, hottest);
	}
	text_newline(text);
}

/* The name is cut, never the @suffix: so no name can pass for one. */
static void print_label(const struct table *table, const char *name, const char *suffix)
{
	struct text *text = table->text;
	int room = table->label_width - text->column - strlen(suffix);

	text_left(text, min(text_width(text, name), room), name);
	text_printf(text, "%s", suffix);
}

static const char *remark(const struct process *process)
{
	if (process->flags & BLOODTEST_TASK_KERNEL)
		return " (kernel)";
	if (process_exited(process))
		return WIFEXITED(process->exit_code) ? " (exited)" : " (killed)";
	if (process->flags & BLOODTEST_TASK_ZOMBIE)
		return " (zombie)";
	return process->nr_blocked ? " (blocked)" : "";
}

/* Without its program's directory, and without its middle if need be. */
static void print_cmdline(struct text *text, const char *cmdline)
{
	const char *slash = memrchr(cmdline, '/', strcspn(cmdline, " "));
	int room = TEXT_WIDTH - text->column;

	if (slash && *cmdline == '/')
		cmdline = slash + 1;
	if (text_width(text, cmdline) > room) {
		text_head(text, room / 3, cmdline);
		room = TEXT_WIDTH - text->column;
	}
	text_tail(text, room, cmdline);
}

/* What tells it from others of its name. */
static void print_origin(const struct table *table, const struct group *row)
{
	const struct process *process = *row->processes;
	const char *place = cgroup_unit(table->report->checkup->arena, process->cgroup);
	const char *cmdline = row->count == 1 ? report_cmdline(table->report, process) : NULL;
	const struct process *parent = row->nr_exited ? row->parent : NULL;
	struct text *text = table->text;

	if (!place && process->cgroup && process->cgroup->parent)
		place = process->cgroup->path;
	for (size_t i = 1; place && i < row->count; i++) {
		if (row->processes[i]->cgroup != process->cgroup)
			place = NULL;
	}
	if (cmdline && !strcmp(cmdline, process->name))
		cmdline = NULL;
	if (!place && !cmdline && !parent)
		return;

	text_tab(text, INDENT);
	text_style(text, STYLE_DIM);
	if (place) {
		text_tail(text, min(text_width(text, place), cmdline || parent ? 30 : 70), place);
		text_printf(text, "%s", cmdline || parent ? ": " : "");
	}
	if (parent) {
		text_printf(text, "started by ");
		text_left(text, min(text_width(text, parent->name), 22), parent->name);
		text_printf(text, "[%u]", parent->pid);
	} else if (cmdline) {
		print_cmdline(text, cmdline);
	}
	text_style(text, STYLE_PLAIN);
	text_newline(text);
}

static void print_row(const struct table *table, const struct group *row)
{
	const struct process *process = *row->processes;
	char suffix[48];

	if (row->count > 1)
		snprintf(suffix, sizeof(suffix), " x%zu%s (%s)", row->count,
			 table->report->checkup->accounts->incomplete ? "+" : "",
			 row->nr_exited == row->count ? "exited" : "short-lived");
	else
		snprintf(suffix, sizeof(suffix), "[%u]%s", process->pid, remark(process));
	print_label(table, row->name, suffix);
	print_figures(table, row);
	print_origin(table, row);
}

static void add_to_rest(struct table *table, const struct usage *usage, size_t count)
{
	if (!table->nr_left_out)
		table->rest = (struct group){ .usage = no_usage, .rss_bytes = NOT_MEASURED };
	usage_add(&table->rest.usage, usage);
	table->nr_left_out += count;
}

static void print_rest(const struct table *table)
{
	if (!table->nr_left_out)
		return;
	text_printf(table->text, "%zu more (see --all)", table->nr_left_out);
	print_figures(table, &table->rest);
}

void print_who(struct text *text, const struct report *report)
{
	const struct view *view = report->view;
	struct table table = { .text = text, .report = report, .columns = who_columns };
	size_t shown = 0;

	for (; shown < view->nr_rows; shown++) {
		const struct group *row = &view->rows[shown];

		if (!report->scope.all &&
		    (shown == NR_WHO_ROWS || (shown && !row->processes[0]->nr_active)))
			break;
		table.hottest = table.hottest ||
			profile_hottest_label(report->profile, row->processes, row->count);
	}
	print_titles(&table, "WHO");
	for (size_t i = 0; i < view->nr_rows; i++) {
		const struct group *row = &view->rows[i];

		if (i < shown)
			print_row(&table, row);
		else if (row->processes[0]->nr_active)
			add_to_rest(&table, &row->usage, row->count);
	}
	print_rest(&table);
	if (!shown) {
		text_printf(text, measured(view->usage.cpu_ns) ? "nobody" : "not recorded");
		text_newline(text);
	}
}

void print_threads(struct text *text, const struct report *report)
{
	const struct view *view = report->view;
	struct table table = { .text = text, .report = report, .columns = who_columns };

	for (size_t i = 0; report->scope.pid && i < view->nr_processes; i++) {
		const struct process *process = view->processes[i];

		if (process->pid != report->scope.pid)
			continue;
		for (size_t n = 0; n < process->nr_active; n++) {
			const struct thread *thread = &process->threads[n];
			struct group row = { .usage = thread->usage, .rss_bytes = NOT_MEASURED };
			char suffix[32];

			if (n >= NR_WHO_ROWS && !report->scope.all) {
				add_to_rest(&table, &thread->usage, 1);
				continue;
			}
			if (!table.label_width)
				print_titles(&table, "THREADS");
			snprintf(suffix, sizeof(suffix), "[%u]%s", thread->tid,
				 thread->flags & BLOODTEST_TASK_EXITED ? " (exited)" :
				 thread->state == 'D' ? " (blocked)" : "");
			print_label(&table, thread->name, suffix);
			print_figures(&table, &row);
		}
	}
	print_rest(&table);
}

static void print_top(struct table *table, const char *title, u64 (*key)(const struct group *row))
{
	const struct group *top[NR_DETAIL_ROWS];
	size_t count = top_rows(table->report->view, key, top, ARRAY_SIZE(top));

	if (count)
		print_titles(table, title);
	for (size_t i = 0; i < count; i++)
		print_row(table, top[i]);
}

void print_exits(struct text *text, const struct report *report)
{
	const struct view *view = report->view;
	struct table table = { .text = text, .report = report, .columns = exit_columns };

	for (size_t i = 0;
	     i < view->nr_exits_by_parent && (report->scope.all || i < NR_DETAIL_ROWS); i++) {
		const struct group *group = &view->exits_by_parent[i];
		char suffix[48];

		if (group->count < 2 || !group->parent)
			continue;
		if (!table.label_width)
			print_titles(&table, "EXITS, BY WHO STARTED THEM");
		snprintf(suffix, sizeof(suffix), "[%u]: %zu exited", group->parent->pid,
			 group->count);
		print_label(&table, group->parent->name, suffix);
		print_figures(&table, group);
	}
}

void print_io(struct text *text, const struct report *report)
{
	struct table table = { .text = text, .report = report, .columns = io_columns };

	if (!report->checkup->accounts->no_io) {
		print_top(&table, "MOST I/O", row_io);
		return;
	}
	text_gap(text);
	text_wrap(text, 0, "I/O by process: not measured (%s)", report->checkup->accounts->no_io);
	text_newline(text);
}

void print_memory(struct text *text, const struct report *report)
{
	struct table table = { .text = text, .report = report, .columns = memory_columns };

	print_top(&table, "MOST MEMORY", row_memory);
}
