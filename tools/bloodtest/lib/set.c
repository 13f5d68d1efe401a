// SPDX-License-Identifier: GPL-2.0
/* A hash table with linear probing, kept at most half full. */
#include <stdlib.h>
#include <string.h>

#include "lib/set.h"

#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL

static u32 hash_bytes(const u8 *bytes, size_t size)
{
	u64 hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = (hash ^ hash >> 32 ^ word) * GOLDEN_RATIO;
	}
	for (word = 0; size; size--)
		word = word << 8 | *bytes++;
	return (hash ^ hash >> 32 ^ word) * GOLDEN_RATIO >> 32;
}

static void grow(struct set *set)
{
	set->nr_slots = max(2 * set->nr_slots, 64U);
	set->items = xrealloc(set->items, set->nr_slots / 2, sizeof(*set->items));
	free(set->slots);
	set->slots = xcalloc(set->nr_slots, sizeof(*set->slots));
	for (u32 i = 0; i < set->count; i++) {
		u32 slot = set->items[i].hash;

		while (set->slots[slot &= set->nr_slots - 1])
			slot++;
		set->slots[slot] = i + 1;
	}
}

u32 set_add(struct set *set, const void *key, size_t size)
{
	u32 hash = hash_bytes(key, size), slot;

	if (set->count == set->nr_slots / 2)
		grow(set);
	for (slot = hash; set->slots[slot &= set->nr_slots - 1]; slot++) {
		const struct set_item *item = &set->items[set->slots[slot] - 1];

		if (item->hash == hash && item->size == size && !memcmp(item->key, key, size))
			return set->slots[slot] - 1;
	}
	set->items[set->count] = (struct set_item){
		.key = memcpy(arena_alloc(&set->arena, 1, size), key, size),
		.size = size,
		.hash = hash,
	};
	set->slots[slot] = ++set->count;
	return set->count - 1;
}

void set_free(struct set *set)
{
	free(set->items);
	free(set->slots);
	arena_free(&set->arena);
	memset(set, 0, sizeof(*set));
}
