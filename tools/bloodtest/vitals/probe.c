// SPDX-License-Identifier: GPL-2.0
/* Turns two readings of a probe's counters into vitals. */
#include <string.h>
#include <unistd.h>

#include "probe.h"

/* Counters that move by ticks can run this far ahead of the clock. */
#define SHARE_SLACK_NS	50000000

struct row *rows_add(struct rows *rows, const char *subject)
{
	struct row *row;

	rows->list = make_room(rows->arena, rows->list, rows->count, sizeof(*rows->list));
	row = &rows->list[rows->count++];
	row->subject = subject ? arena_strdup(rows->arena, subject) : NULL;
	row_set(row, ROW_TIME, rows->time_ns);
	return row;
}

/* Subjects come in the same order at both ends, so the next row is the likely one. */
struct row *rows_find(struct rows *rows, const char *subject)
{
	for (size_t tried = 0; tried < rows->count; tried++) {
		struct row *row = &rows->list[rows->hint++ % rows->count];

		if (!strcmp(row->subject ?: "", subject ?: ""))
			return row;
	}
	return NULL;
}

void probe_read(const struct probe *probe, struct reader *reader, struct rows *rows,
		struct rows *before)
{
	*rows = (struct rows){ .arena = reader->arena, .time_ns = now_ns() };
	probe->read(reader, rows, before);
}

static u64 sum(const struct row *row, unsigned int counters)
{
	u64 total = 0;

	for (; counters; counters &= counters - 1)
		total += row->counter[__builtin_ctz(counters)];
	return total;
}

/* Returns why the rule gives no value, or NULL. */
static const char *evaluate(const struct rule *rule, const struct row *before,
			    const struct row *after, u64 *amount, u64 *base)
{
	unsigned int needed = rule->amount | rule->base;

	if (needed & ~after->have)
		return "this kernel does not count it";
	*amount = sum(after, rule->amount);
	*base = rule->base ? sum(after, rule->base) : 1;

	if (!(rule->flags & RULE_LEVEL)) {
		if (!before || needed & ~before->have)
			return "not there at the start";
		*amount -= sum(before, rule->amount);
		*base -= sum(before, rule->base);
		if (rule->flags & RULE_WRAPS)
			*amount = (s32)*amount;
		if ((s64)*amount < 0 || (s64)*base < 0)
			return "its counter went backwards";
	}
	*amount *= rule->flags & RULE_PAGES ? (u64)getpagesize() : rule->scale;

	if (rule->flags & RULE_SHARE && *amount > *base) {
		if (*amount > *base + *base / 10 + SHARE_SLACK_NS)
			return "senseless: more than the window";
		*amount = *base;
	}
	return NULL;
}

static void apply(const struct rule *rule, const struct row *before, const struct row *after,
		  struct sheet *sheet)
{
	u64 amount, base;
	const char *reason;

	if (rule->flags & RULE_OPTIONAL && (rule->amount | rule->base) & ~after->have)
		return;
	reason = evaluate(rule, before, after, &amount, &base);
	if (reason)
		sheet_add_missing(sheet, rule->test, after->subject, reason);
	else if ((amount || !(rule->flags & RULE_NONZERO)) &&
		 (base || !(rule->flags & RULE_NEEDS_BASE)))
		sheet_add(sheet, rule->test, after->subject, amount, base);
}

void probe_compare(const struct probe *probe, struct rows *before, struct rows *after,
		   struct sheet *sheet)
{
	const char *failure = after->failure ?: before->failure;
	struct row zero = { .have = ~0U, .counter[ROW_TIME] = before->time_ns };

	if (failure) {
		for (size_t i = 0; i < probe->nr_rules; i++)
			sheet_add_missing(sheet, probe->rules[i].test, NULL, failure);
		return;
	}
	for (const struct row *row = after->list; row < after->list + after->count; row++) {
		const struct row *old = rows_find(before, row->subject);

		if (probe->from_zero && (old ? old->id != row->id : !before->partial))
			old = &zero;
		for (size_t i = 0; i < probe->nr_rules; i++)
			apply(&probe->rules[i], old, row, sheet);
	}
}
