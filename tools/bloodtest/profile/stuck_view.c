// SPDX-License-Identifier: GPL-2.0
/* Stuck threads in the text and JSON reports. */
#include "core/cli.h"
#include "core/json.h"
#include "core/text.h"
#include "profile/stuck.h"

#define TOP_GROUPS	5U
#define TOP_THREADS	4U

static void group_json(struct json *json, const struct stuck_group *group)
{
	json_object(json, NULL);
	json_string(json, "waits_in", group->where);
	json_array(json, "stack");
	for (u32 i = 0; i < group->threads->depth; i++)
		json_string(json, NULL, group->threads->stack[i]);
	json_end(json);
	json_array(json, "threads");
	for (size_t i = 0; i < group->nr_threads; i++) {
		json_object(json, NULL);
		json_u64(json, "pid", group->threads[i].pid);
		json_u64(json, "tid", group->threads[i].tid);
		json_string(json, "comm", group->threads[i].comm);
		json_bool(json, "ran", group->threads[i].ran);
		json_end(json);
	}
	json_end(json);
	json_end(json);
}

void stuck_json(struct json *json, const struct checkup *checkup)
{
	const struct stuck *stuck = stuck_of(checkup);

	json_object(json, "stuck");
	json_string(json, "reason", stuck->missing);
	if (stuck->missing) {
		json_null(json, "groups");
	} else {
		json_array(json, "groups");
		for (size_t i = 0; i < stuck->nr_groups; i++)
			group_json(json, &stuck->groups[i]);
		json_end(json);
	}
	json_end(json);
}

static void print_threads(struct text *text, const struct stuck_group *group)
{
	size_t shown = group->nr_threads;

	if (!settings.all)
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

static void print_group(struct text *text, const struct stuck_group *group)
{
	const struct stuck_thread *thread = group->threads;

	text_wrap(text, 2, "%zu thread%s in %s; %zu never ran in the window:", group->nr_threads,
		  group->nr_threads == 1 ? "" : "s", group->where, group->never_ran);
	text_newline(text);
	print_threads(text, group);
	for (u32 i = 0; i < thread->depth; i++) {
		text_tab(text, 6);
		text_left(text, TEXT_WIDTH - 6, thread->stack[i]);
		text_newline(text);
	}
}

static void print_stuck(struct text *text, const struct checkup *checkup)
{
	const struct stuck *stuck = stuck_of(checkup);
	size_t shown = settings.all ? stuck->nr_groups : min(stuck->nr_groups, TOP_GROUPS);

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
		print_group(text, &stuck->groups[i]);
	if (shown < stuck->nr_groups) {
		text_printf(text, "More stacks: %zu; see --all.", stuck->nr_groups - shown);
		text_newline(text);
	}
	if (stuck->lost) {
		text_printf(text, "Truncated: the stacks of %llu more did not fit.", stuck->lost);
		text_newline(text);
	}
}

DEFINE_SECTION(SECTION_STUCK, print_stuck);
