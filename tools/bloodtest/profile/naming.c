// SPDX-License-Identifier: GPL-2.0
/* Has a helper process read each source, so that a stalled file costs only its own names. */
#include "core/deadline.h"
#include "profile/sources.h"

#define FILE_DEADLINE_NS	NSEC_PER_SEC
#define TOTAL_DEADLINE_NS	(3 * NSEC_PER_SEC)

struct numbered_place {
	struct place place;
	u32 number;
};

struct naming {
	struct sources *sources;
	struct source **order;
};

static int by_place(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return compare_u64(a->source, b->source) ?: compare_u64(a->offset, b->offset);
}

/* Gives each source its own places, ascending. */
static void share_places(struct sources *sources)
{
	u32 count = sources->places.count;
	struct numbered_place *all = arena_alloc(&sources->arena, count, sizeof(*all));
	u64 *offsets = arena_alloc(&sources->arena, count, sizeof(*offsets));
	u32 *numbers = arena_alloc(&sources->arena, count, sizeof(*numbers));

	for (u32 i = 0; i < count; i++) {
		all[i].place = *(const struct place *)sources->places.items[i].key;
		all[i].number = i;
	}
	sort(all, count, sizeof(*all), by_place);
	for (u32 i = 0; i < count; i++) {
		struct source *source = &sources->all[all[i].place.source];

		offsets[i] = all[i].place.offset;
		numbers[i] = all[i].number;
		if (source->code.nr_places++)
			continue;
		source->code.places = &offsets[i];
		source->numbers = &numbers[i];
	}
}

static int busiest_first(const void *left, const void *right)
{
	const struct source *a = *(struct source *const *)left, *b = *(struct source *const *)right;

	return compare_u64(b->frames, a->frames) ?: (a > b) - (a < b);
}

static void read_names(void *context, size_t item, struct buffer *answer)
{
	const struct naming *naming = context;

	code_add_names(&naming->order[item]->code, answer);
}

static void take_names(void *context, size_t item, const void *answer, size_t size)
{
	const struct naming *naming = context;
	const struct source *source = naming->order[item];
	char *names = memcpy(arena_alloc(&naming->sources->arena, size + 1, 1), answer, size);

	for (size_t i = 0, at = 0; i < source->code.nr_places && at < size; i++) {
		if (names[at])
			naming->sources->names[source->numbers[i]] = &names[at];
		at += strlen(&names[at]) + 1;
	}
}

void sources_name(struct sources *sources, struct saved_profile *saved)
{
	struct naming naming = { .sources = sources };
	struct deadline_job job = {
		.name = "symbols",
		.count = sources->keys.count,
		.item_ns = FILE_DEADLINE_NS,
		.total_ns = TOTAL_DEADLINE_NS,
		.context = &naming,
		.work = read_names,
		.done = take_names,
	};

	if (!job.count)
		return;
	if (!libelf_load())
		saved->flags |= PROFILE_NO_LIBELF;
	share_places(sources);
	sources->names = arena_alloc(&sources->arena, sources->places.count, sizeof(char *));
	naming.order = arena_alloc(&sources->arena, job.count, sizeof(*naming.order));
	for (size_t i = 0; i < job.count; i++)
		naming.order[i] = &sources->all[i];
	sort(naming.order, job.count, sizeof(*naming.order), busiest_first);
	saved->unread_files = deadline_run(&job);
}
