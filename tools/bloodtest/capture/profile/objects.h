/* SPDX-License-Identifier: GPL-2.0 */
/* From a sampled user address to the file that it is in, and then to its name. */
#ifndef BLOODTEST_OBJECTS_H
#define BLOODTEST_OBJECTS_H

#include "capture/symbols/symbols.h"
#include "lib/set.h"
#include "model/accounts/accounts.h"

struct mapping {
	struct mapping_record;
	u32 object;		/* its object's number plus 1, once it is sampled */
	bool doubtful;		/* other code was seen at these addresses */
};

/* A file, the vDSO, or the code that one process has generated. */
struct object {
	struct code code;
	u64 frames;		/* sampled in it: the busiest is read first */
	u32 *numbers;		/* of code.places, in objects.places */
};

struct objects {
	struct checkup *checkup;
	struct mapping *mappings;	/* by image and address; none overlap */
	size_t nr_mappings;
	struct set keys;
	struct object *all;		/* by key's number */
	struct set places;		/* of struct place */
	const char **names;		/* by place's number, after objects_name() */
	struct arena arena;
};

struct place {
	u64 object;		/* an index into objects.all */
	u64 offset;		/* in the file; the address in generated code */
};

#define NO_PLACE	(~0U)

/* The mappings of one image. */
struct image {
	struct mapping *mappings;
	size_t count;
};

void objects_init(struct objects *objects, struct checkup *checkup);
void objects_free(struct objects *objects);
struct image objects_image(const struct objects *objects, const struct raw_sample *sample);
/* The number of the place that @address is, or NO_PLACE. */
u32 objects_place(struct objects *objects, struct image image, const struct raw_sample *sample,
		  u64 address);
/* naming.c: names every place so far, and says in @saved what it could not read. */
void objects_name(struct objects *objects, struct saved_profile *saved);

/*
 * resolve.c: adds the streams of stacks, calls and frames, fills in what @saved
 * says of the samples, and returns the longest period among them.
 */
u64 profile_resolve(struct checkup *checkup, struct saved_profile *saved);

#endif
