// SPDX-License-Identifier: GPL-2.0
/* --format folded: "comm;outermost;...;innermost count", which flame graph tools read. */
#include <stdlib.h>

#include "output/format.h"
#include "output/profile/export.h"

struct line {
	const struct profile *profile;
	const struct stack *stack;
};

/* Counted from the outermost. */
static const struct frame *frame_at(const struct line *line, u32 level)
{
	return &line->profile->frames[line->stack->frames[line->stack->depth - 1 - level]];
}

/* Equal for stacks that print alike: threads of one name, or one name in two files. */
static int by_text(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	int order = strcmp(a->stack->comm, b->stack->comm) ?: a->stack->cut - b->stack->cut;

	for (u32 i = 0; !order && i < min(a->stack->depth, b->stack->depth); i++) {
		const struct frame *x = frame_at(a, i), *y = frame_at(b, i);

		if (x != y)
			order = strcmp(x->label, y->label) ?: x->kernel - y->kernel;
	}
	return order ?: compare_u64(a->stack->depth, b->stack->depth);
}

static void print_line(FILE *out, const struct line *line, u64 count, struct buffer *name)
{
	const struct stack *stack = line->stack;

	/* Some readers take "#" to begin a comment. */
	fputs(export_name(name, *stack->comm ? stack->comm : "[unnamed]", ";#"), out);
	if (stack->cut)
		fputs(";[deeper]", out);
	for (u32 i = 0; i < stack->depth; i++) {
		const struct frame *frame = frame_at(line, i);

		fprintf(out, ";%s%s", export_name(name, frame->label, ";"),
			frame->kernel ? "_[k]" : "");
	}
	fprintf(out, " %llu\n", count);
}

int render_folded(FILE *out, const struct report *report)
{
	const struct profile *profile = report->profile;
	/* Otherwise perf varies the period, and some samples weigh more than others. */
	bool equal = profile->is_clock || profile->fixed_period;
	struct buffer name = {};
	struct line *lines;
	u64 count = 0;

	if (export_begin(profile, "folded"))
		return -1;
	lines = xcalloc(profile->nr_stacks, sizeof(*lines));
	for (size_t i = 0; i < profile->nr_stacks; i++)
		lines[i] = (struct line){ profile, &profile->stacks[i] };
	sort(lines, profile->nr_stacks, sizeof(*lines), by_text);

	for (size_t i = 0; i < profile->nr_stacks; i++) {
		count += equal ? lines[i].stack->samples : lines[i].stack->period;
		if (i + 1 < profile->nr_stacks && !by_text(&lines[i], &lines[i + 1]))
			continue;
		print_line(out, &lines[i], count, &name);
		count = 0;
	}
	buffer_free(&name);
	free(lines);
	return 0;
}
