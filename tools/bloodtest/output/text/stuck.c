// SPDX-License-Identifier: GPL-2.0
/* Stuck threads in the text report. */
#include "output/text/sections.h"

#define TOP_GROUPS	5U
#define TOP_THREADS	4U

static void print_members(struct text *text, const struct stuck_group *group, bool all)
{
	size_t shown = group->nr_threads;

	if (!all)
		shown = min(shown, TOP_THREADS);
	for (const struct stuck_thread *thread = group->threads; thread < group->threads + shown;
	     thread++) {
		text_tab(text, 2);
		text_left(text, min(text_width(text, thread->comm), 32), thread->comm);
		text_printf(text, "[%u]", thread->pid);
		if (thread->tid != thread->pid)
			text_printf(text, " thread %u", thread->tid);
		text_printf(text, thread->ran ? ", ran" : ", never ran");
		text_newline(text);
	}
	if (shown < group->nr_threads) {
		text_printf(text, "  and %zu more", group->nr_threads - shown);
		text_newline(text);
	}
}

static void print_group(struct text *text, const struct stuck_group *group, bool all)
{
	const struct stuck_thread *thread = group->threads;

	text_wrap(text, 2, "%zu thread%s in %s; %zu never ran in the window:", group->nr_threads,
		  group->nr_threads == 1 ? "" : "s", group->where, group->never_ran);
	text_newline(text);
	print_members(text, group, all);
	for (u32 i = 0; i < thread->depth; i++) {
		text_tab(text, 6);
		text_left(text, TEXT_WIDTH - 6, thread->stack[i]);
		text_newline(text);
	}
}

void print_stuck(struct text *text, const struct report *report)
{
	const struct stuck *stuck = report->stuck;
	size_t shown = report->scope.all ? stuck->nr_groups : min(stuck->nr_groups, TOP_GROUPS);

	if (!stuck->missing && !stuck->nr_groups && !stuck->lost)
		return;
	text_gap(text);
	if (stuck->missing) {
		text_wrap(text, 2, "Stacks of stuck tasks: not measured (%s).", stuck->missing);
		text_newline(text);
		return;
	}
	text_style(text, STYLE_BOLD);
	text_printf(text, "STUCK TASKS (in uninterruptible sleep at the end)");
	text_style(text, STYLE_PLAIN);
	text_newline(text);
	for (size_t i = 0; i < shown; i++)
		print_group(text, &stuck->groups[i], report->scope.all);
	if (shown < stuck->nr_groups) {
		text_printf(text, "More stacks: %zu; see --all.", stuck->nr_groups - shown);
		text_newline(text);
	}
	if (stuck->lost) {
		text_printf(text, "Truncated: the stacks of %llu more did not fit.", stuck->lost);
		text_newline(text);
	}
}
