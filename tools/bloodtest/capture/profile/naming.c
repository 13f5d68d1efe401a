// SPDX-License-Identifier: GPL-2.0
/* Has a helper process read each object, so that a stalled file costs only its own names. */
#include "capture/profile/objects.h"
#include "capture/steps.h"
#include "lib/boost.h"
#include "lib/deadline.h"

#define FILE_DEADLINE_NS	NSEC_PER_SEC
#define TOTAL_DEADLINE_NS	(3 * NSEC_PER_SEC)

struct numbered_place {
	struct place place;
	u32 number;
};

struct naming {
	struct objects *objects;
	struct object **order;
};

static int by_place(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return compare_u64(a->object, b->object) ?: compare_u64(a->offset, b->offset);
}

/* Gives each object its own places, ascending. */
static void share_places(struct objects *objects)
{
	u32 count = objects->places.count;
	struct numbered_place *all = arena_alloc(&objects->arena, count, sizeof(*all));
	u64 *offsets = arena_alloc(&objects->arena, count, sizeof(*offsets));
	u32 *numbers = arena_alloc(&objects->arena, count, sizeof(*numbers));

	for (u32 i = 0; i < count; i++) {
		all[i].place = *(const struct place *)objects->places.items[i].key;
		all[i].number = i;
	}
	sort(all, count, sizeof(*all), by_place);
	for (u32 i = 0; i < count; i++) {
		struct object *object = &objects->all[all[i].place.object];

		offsets[i] = all[i].place.offset;
		numbers[i] = all[i].number;
		if (object->code.nr_places++)
			continue;
		object->code.places = &offsets[i];
		object->numbers = &numbers[i];
	}
}

static int busiest_first(const void *left, const void *right)
{
	const struct object *a = *(struct object *const *)left, *b = *(struct object *const *)right;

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
	const struct object *object = naming->order[item];
	char *names = memcpy(arena_alloc(&naming->objects->arena, size + 1, 1), answer, size);

	for (size_t i = 0, at = 0; i < object->code.nr_places && at < size; i++) {
		if (names[at])
			naming->objects->names[object->numbers[i]] = &names[at];
		at += strlen(&names[at]) + 1;
	}
}

void objects_name(struct objects *objects, struct saved_profile *saved)
{
	struct naming naming = { .objects = objects };
	struct deadline_job job = {
		.name = "symbols",
		.count = objects->keys.count,
		.item_ns = FILE_DEADLINE_NS,
		.total_ns = TOTAL_DEADLINE_NS,
		.can_spin = true,
		.wall_clock = boosted(),
		.context = &naming,
		.work = read_names,
		.done = take_names,
	};

	if (!job.count)
		return;
	if (!libelf_load())
		saved->flags |= PROFILE_NO_LIBELF;
	share_places(objects);
	objects->names = arena_alloc(&objects->arena, objects->places.count, sizeof(char *));
	naming.order = arena_alloc(&objects->arena, job.count, sizeof(*naming.order));
	for (size_t i = 0; i < job.count; i++)
		naming.order[i] = &objects->all[i];
	sort(naming.order, job.count, sizeof(*naming.order), busiest_first);
	/* The report would wait for a helper that cannot get its first turn in time. */
	if (boosted() && turn_wait_ns(objects->checkup) > FILE_DEADLINE_NS)
		saved->unread_files = job.count;
	else
		saved->unread_files = deadline_run(&job);
	if (job.nr_undone && strcmp(job.why, DEADLINE_LATE))
		put_reason(objects->checkup->container, "symbols", job.why);
}
