/* SPDX-License-Identifier: GPL-2.0 */
/* Gives each distinct run of bytes a number, counting from 0. A zeroed struct is empty. */
#ifndef BLOODTEST_SET_H
#define BLOODTEST_SET_H

#include "lib/util.h"

struct set_item {
	const void *key;	/* the set's own copy, which never moves */
	u32 size;
	u32 hash;
};

struct set {
	struct set_item *items;	/* by number */
	u32 count;

	u32 *slots;		/* an item's number plus 1, or 0 */
	u32 nr_slots;
	struct arena arena;
};

/* Padding in a key counts, so clear it. */
u32 set_add(struct set *set, const void *key, size_t size);
void set_free(struct set *set);

/* Adds it, and returns whether it was not there before. */
static inline bool set_add_new(struct set *set, const void *key, size_t size)
{
	u32 count = set->count;

	return set_add(set, key, size) == count;
}

#endif
