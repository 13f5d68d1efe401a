// SPDX-License-Identifier: GPL-2.0
/* The profile in the text and JSON reports. */
#include "core/cli.h"
#include "core/json.h"
#include "core/text.h"
#include "profile/profile.h"
#include "profile/streams.h"

#define TOP_FUNCTIONS		10U
#define TOP_PROCESSES		5
#define TOP_IN_PROCESS		3
#define FUNCTION_WIDTH		42
#define OBJECT_WIDTH		20

static void function_json(struct json *json, const struct hot_function *function)
{
	const struct frame *frame = function->frame;
	bool has_offset = !frame->symbol && strcmp(frame->label, UNKNOWN_NAME);

	json_string(json, "object", frame->object);
	json_string(json, "symbol", frame->symbol);
	json_u64(json, "offset", has_offset ? frame->offset : NOT_MEASURED);
	json_bool(json, "kernel", frame->kernel);
	json_u64(json, "samples", function->samples);
	json_u64(json, "period", function->period);
}

static void functions_json(struct json *json, const char *key,
			   const struct hot_function *functions, size_t count)
{
	if (!functions) {
		json_null(json, key);
		return;
	}
	json_array(json, key);
	for (size_t i = 0; i < count; i++) {
		json_object(json, NULL);
		if (functions[i].process) {
			json_u64(json, "pid", functions[i].pid);
			json_string(json, "comm", functions[i].process);
		}
		function_json(json, &functions[i]);
		json_end(json);
	}
	json_end(json);
}

static void sampling_json(struct json *json, const struct profile *profile)
{
	json_string(json, "event", profile->event);
	json_u64(json, "frequency_hz", profile->frequency_hz ?: NOT_MEASURED);
	json_u64(json, "fixed_period", profile->fixed_period ?: NOT_MEASURED);
	json_string(json, "cgroup", profile->cgroup);
	json_u64(json, "samples", profile->samples);
	json_u64(json, "period", profile->period);
	json_u64(json, "user_samples", profile->user_samples);
	json_u64(json, "named_user_samples", profile->user_named);
	json_u64(json, "first_ns", profile->first_ns);
	json_u64(json, "last_ns", profile->last_ns);
	json_bool(json, "truncated", profile->truncated);
	json_bool(json, "overwritten", profile->overwritten);
	json_u64(json, "lost_samples", profile->lost);
	json_bool(json, "ended_early", profile->ended_early);
	json_bool(json, "throttled", profile->throttled);
	json_u64(json, "unread_mappings", profile->unread_images);
	json_u64(json, "unread_files", profile->stalled_files);
	json_bool(json, "user_symbols", !profile->no_user_symbols);
	coverage_json(json, &profile->coverage);
}

void profile_json(struct json *json, const struct checkup *checkup)
{
	const struct profile *profile = profile_of(checkup);

	json_object(json, "sampling");
	json_string(json, "reason", profile->missing);
	if (!profile->missing)
		sampling_json(json, profile);
	json_end(json);
	functions_json(json, "functions", profile->functions, profile->nr_functions);
	functions_json(json, "profile", profile->by_process, profile->nr_by_process);
}

void profile_json_process(struct json *json, const struct checkup *checkup,
			  const struct process *process)
{
	const struct hot_function *hottest = profile_hottest(profile_of(checkup), process->pid,
							     process->start_ns);

	json_string(json, "hottest", hottest ? hottest->frame->label : NULL);
}

const char *profile_hottest_label(const struct checkup *checkup, struct process *const *processes,
				  size_t count)
{
	struct hot_function top;
	u64 period;

	if (!profile_top(profile_of(checkup), processes, count, &top, 1, &period))
		return NULL;
	return top.frame->label;
}

static void print_functions(struct text *text, const struct hot_function *functions, size_t count,
			    u64 period)
{
	for (const struct hot_function *function = functions; count--; function++) {
		text_right(text, 6, show_percent(percent(function->period, period)).s);
		text_right(text, 9, show_count(function->samples).s);
		text_printf(text, "  ");
		/* What tells C++ and Rust functions apart, and offsets, is at the end. */
		text_tail(text, FUNCTION_WIDTH, function->frame->label);
		text_printf(text, " ");
		text_left(text, OBJECT_WIDTH, basename(function->frame->object));
		text_newline(text);
	}
}

static void print_row(struct text *text, const struct group *row, const struct hot_function *top,
		      size_t count, u64 period)
{
	text_printf(text, "In ");
	text_left(text, min(text_width(text, row->name), 50), row->name);
	if (row->count > 1)
		text_printf(text, " x%zu:", row->count);
	else
		text_printf(text, "[%u]:", row->processes[0]->pid);
	text_newline(text);
	print_functions(text, top, count, period);
}

static void print_processes(struct text *text, const struct profile *profile,
			    const struct view *view)
{
	struct hot_function top[TOP_IN_PROCESS];
	size_t shown = 0;

	for (size_t i = 0; i < view->nr_rows && (settings.all || shown < TOP_PROCESSES); i++) {
		const struct group *row = &view->rows[i];
		u64 period;
		size_t count = profile_top(profile, row->processes, row->count, top,
					   ARRAY_SIZE(top), &period);

		if (!count)
			continue;
		print_row(text, row, top, count, period);
		shown++;
	}
}

static void print_summary(struct text *text, const struct profile *profile)
{
	const char *caveats[PROFILE_MAX_CAVEATS];
	struct arena arena = {};
	const char *rate;

	if (profile->frequency_hz)
		rate = arena_printf(&arena, "at %llu Hz", profile->frequency_hz);
	else
		rate = arena_printf(&arena, "with a period of %llu", profile->fixed_period);
	text_wrap(text, 2, "Profile: %llu sample%s of %s, %s.", profile->samples,
		  profile->samples == 1 ? "" : "s", profile->event, rate);
	text_newline(text);
	for (size_t i = 0, count = profile_caveats(profile, &arena, caveats); i < count; i++) {
		text_wrap(text, 2, "%s", caveats[i]);
		text_newline(text);
	}
	coverage_print(text, 0, "sampled", &profile->coverage);
	arena_free(&arena);
}

static void print_profile(struct text *text, const struct checkup *checkup)
{
	const struct profile *profile = profile_of(checkup);
	size_t count = profile->nr_functions;

	text_gap(text);
	if (profile->missing) {
		text_wrap(text, 2, "Profile: not measured (%s).", profile->missing);
		text_newline(text);
		return;
	}
	print_summary(text, profile);
	if (!count)
		return;

	text_style(text, STYLE_BOLD);
	text_printf(text, "%6s%9s  %-*s %s", "SHARE", "SAMPLES", FUNCTION_WIDTH, "FUNCTION", "IN");
	text_style(text, STYLE_PLAIN);
	text_newline(text);
	print_functions(text, profile->functions,
			settings.all ? count : min(count, TOP_FUNCTIONS), profile->period);
	print_processes(text, profile, &checkup->accounts->scope);
}

DEFINE_SECTION(SECTION_PROFILE, print_profile);
