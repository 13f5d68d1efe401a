// SPDX-License-Identifier: GPL-2.0
/* The vitals as text: all that is not on the first screen. */
#include <string.h>

#include "core/cli.h"
#include "core/text.h"
#include "vitals/vitals.h"

#define USUAL_ROWS	5
#define MAX_ROWS	512	/* with --all */
#define MAX_COLUMNS	7
#define CELL_WIDTH	9

/* A row for each subject, and a column for each test. */
static const struct grid {
	const char *title;
	struct column {
		const char *title;
		enum test_id test;
	} columns[MAX_COLUMNS + 1];
} grids[] = {
	{ "DISK", {
		{ "BUSY", TEST_DISK_BUSY }, { "WAIT", TEST_DISK_WAIT },
		{ "QUEUE", TEST_DISK_QUEUE }, { "READS", TEST_DISK_READS },
		{ "WRITES", TEST_DISK_WRITES }, { "READ", TEST_DISK_READ },
		{ "WRITTEN", TEST_DISK_WRITTEN } } },
	{ "LINK", {
		{ "RECEIVED", TEST_NET_RECEIVED }, { "SENT", TEST_NET_SENT },
		{ "PKTS IN", TEST_NET_PACKETS_IN }, { "PKTS OUT", TEST_NET_PACKETS_OUT },
		{ "DROPS", TEST_NET_DROPS }, { "ERRORS", TEST_NET_ERRORS } } },
	{ "LISTENER", { { "QUEUED", TEST_TCP_LISTEN_QUEUE } } },
	{ "INTERRUPTS ON CPU", {
		{ "TIME", TEST_INTERRUPT_TIME }, { "HARD", TEST_INTERRUPTS },
		{ "SOFT", TEST_SOFTIRQS } } },
	{ "INTERRUPTS FROM", {
		{ "HARD", TEST_INTERRUPT_SOURCE }, { "SOFT", TEST_SOFTIRQ_SOURCE } } },
	{ "CGROUP WAITING FOR", {
		{ "CPU", TEST_CGROUP_CPU_PRESSURE }, { "MEMORY", TEST_CGROUP_MEMORY_PRESSURE },
		{ "I/O", TEST_CGROUP_IO_PRESSURE } } },
	{ "CGROUP LIMITS", {
		{ "THROTTLE", TEST_CGROUP_THROTTLED }, { "TIME", TEST_CGROUP_THROTTLED_TIME },
		{ "MEMORY", TEST_CGROUP_MEMORY_USED }, { "HITS", TEST_CGROUP_MEMORY_HITS },
		{ "TASKS", TEST_CGROUP_PIDS_USED } } },
	{ "FILE SYSTEM", { { "SPACE", TEST_SPACE_USED }, { "INODES", TEST_INODES_USED } } },
	{ "DESCRIPTORS OF", { { "USED", TEST_DESCRIPTORS_USED } } },
};

#define for_each_column(at, grid) \
	for (const struct column *at = (grid)->columns; at->title; at++)

struct subjects {
	const char *list[MAX_ROWS];
	size_t count;
	bool more;
};

static void add_subject(struct subjects *subjects, const char *subject)
{
	if (!subject)
		return;
	for (size_t i = 0; i < subjects->count; i++)
		if (!strcmp(subjects->list[i], subject))
			return;
	if (subjects->count < (settings.all ? MAX_ROWS : USUAL_ROWS))
		subjects->list[subjects->count++] = subject;
	else
		subjects->more = true;
}

/* The worst of each column, then the second worst of each, and so on. */
static void choose_subjects(const struct vitals *vitals, const struct grid *grid,
			    struct subjects *subjects)
{
	bool any = true;

	subjects->count = 0;
	subjects->more = false;
	for (size_t place = 0; any && !subjects->more; place++) {
		any = false;
		for_each_column(column, grid) {
			size_t at = vitals->first[column->test] + place;

			if (at < vitals->first[column->test + 1]) {
				add_subject(subjects, vitals->list[at].subject);
				any = true;
			}
		}
	}
}

/* Blank where the test does not apply, and "?" where it was not measured. */
static void print_cell(struct text *text, const struct vital *vital)
{
	char words[VITAL_TEXT_SIZE];

	if (vital_abnormal(vital))
		text_style(text, STYLE_WARNING);
	text_right(text, CELL_WIDTH, !vital ? "" : !vital_measured(vital) ? "?" :
		   vital_value(vital->test->unit, vital->value, words));
	if (vital_abnormal(vital))
		text_style(text, STYLE_PLAIN);
}

static void print_normal_row(struct text *text, const struct vitals *vitals,
			     const struct grid *grid, int width)
{
	char words[VITAL_TEXT_SIZE];
	bool any = false;

	for_each_column(column, grid)
		any |= vitals->ranges[column->test].kind != RANGE_NONE;
	if (!any)
		return;
	text_style(text, STYLE_DIM);
	text_left(text, width, "(normal)");
	for_each_column(column, grid) {
		struct vital model = {
			.test = &tests[column->test], .normal = vitals->ranges[column->test]
		};

		text_right(text, CELL_WIDTH, vital_range(&model, words));
	}
	text_style(text, STYLE_PLAIN);
	text_newline(text);
}

static void print_grid(struct text *text, const struct vitals *vitals, const struct grid *grid)
{
	struct subjects subjects;
	int width = TEXT_WIDTH;

	choose_subjects(vitals, grid, &subjects);
	if (!subjects.count)
		return;
	for_each_column(column, grid)
		width -= CELL_WIDTH;
	width = min(width, TEXT_WIDTH - 5 * CELL_WIDTH);

	text_gap(text);
	text_style(text, STYLE_BOLD);
	text_left(text, width, grid->title);
	for_each_column(column, grid)
		text_right(text, CELL_WIDTH, column->title);
	text_style(text, STYLE_PLAIN);
	text_newline(text);

	for (size_t i = 0; i < subjects.count; i++) {
		text_tail(text, width, subjects.list[i]);
		for_each_column(column, grid)
			print_cell(text, vitals_find(vitals, column->test, subjects.list[i]));
		text_newline(text);
	}
	if (subjects.more) {
		text_printf(text, "(more with %s)", settings.all ? "--format json" : "--all");
		text_newline(text);
	}
	print_normal_row(text, vitals, grid, width);
}

static bool in_list(const struct vitals *vitals, const struct vital *vital)
{
	return !vital->test->subject && vital_measured(vital) &&
	       !vital_on_first_screen(vitals, vital);
}

static void print_half_line(struct text *text, const struct vital *vital)
{
	char words[VITAL_TEXT_SIZE];

	text_left(text, 22, vital->test->label);
	print_cell(text, vital);
	text_tab(text, text->column + 1);
	text_left(text, 8, vital_range(vital, words));
}

/* The machine's own figures, down two columns. */
static void print_list(struct text *text, const struct vitals *vitals)
{
	const struct vital *list[NR_TESTS];
	size_t count = 0, rows;

	for (size_t i = 0; i < vitals->count && count < NR_TESTS; i++)
		if (in_list(vitals, &vitals->list[i]))
			list[count++] = &vitals->list[i];
	rows = (count + 1) / 2;

	text_gap(text);
	text_style(text, STYLE_BOLD);
	text_printf(text, "%-24s RESULT %-8s%-24s RESULT NORMAL", "MORE TESTS", "NORMAL", "");
	text_style(text, STYLE_PLAIN);
	text_newline(text);
	for (size_t row = 0; row < rows; row++) {
		print_half_line(text, list[row]);
		if (rows + row < count)
			print_half_line(text, list[rows + row]);
		text_newline(text);
	}
}

/* Each gap that has not been told yet; those with one reason are told together. */
static void print_gaps(struct text *text, const struct vitals *vitals)
{
	const struct vital *end = vitals->list + vitals->count;
	const char *told[16];
	size_t nr_told = 0;

	for (const struct vital *vital = vitals->list; vital < end; vital++) {
		char label[VITAL_TEXT_SIZE];
		size_t others = 0, i = 0;

		if (vital_measured(vital) || vital_on_first_screen(vitals, vital))
			continue;
		while (i < nr_told && strcmp(told[i], vital->reason))
			i++;
		if (i < nr_told || nr_told == ARRAY_SIZE(told))
			continue;
		if (!nr_told)
			text_gap(text);
		told[nr_told++] = vital->reason;
		for (const struct vital *other = vital + 1; other < end; other++)
			others += other->reason && !strcmp(other->reason, vital->reason) &&
				  !vital_on_first_screen(vitals, other);
		text_printf(text, "Not measured: ");
		if (others)
			text_wrap(text, 2, "%s and %zu more (%s).", vital_label(vital, label),
				  others, vital->reason);
		else
			text_wrap(text, 2, "%s (%s).", vital_label(vital, label), vital->reason);
		text_newline(text);
	}
}

static void print_errors(struct text *text, const struct vitals *vitals)
{
	if (!vitals->nr_errors)
		return;
	text_gap(text);
	text_style(text, STYLE_BOLD);
	text_printf(text, "%9s  LAST KERNEL ERRORS", "AGE");
	text_style(text, STYLE_PLAIN);
	text_newline(text);
	for (size_t i = 0; i < vitals->nr_errors; i++) {
		text_right(text, 9, show_duration(vitals->errors[i].age_ns).s);
		text_tab(text, 11);
		text_wrap(text, 11, "%s", vitals->errors[i].text);
		text_newline(text);
	}
}

static void print_details(struct text *text, const struct checkup *checkup)
{
	const struct vitals *vitals = vitals_of(checkup);

	print_list(text, vitals);
	for (size_t i = 0; i < ARRAY_SIZE(grids); i++)
		print_grid(text, vitals, &grids[i]);
	print_errors(text, vitals);
	print_gaps(text, vitals);
}

DEFINE_SECTION(SECTION_VITALS, print_details);
