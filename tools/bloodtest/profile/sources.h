/* SPDX-License-Identifier: GPL-2.0 */
/* From a sampled user address to the file that it is in, and then to its name. */
#ifndef BLOODTEST_SOURCES_H
#define BLOODTEST_SOURCES_H

#include "profile/set.h"
#include "profile/streams.h"

/* A file, the vDSO, or the code that one process has generated. */
struct source {
	struct code code;
	u64 frames;		/* sampled in it: the busiest is read first */
	u32 *numbers;		/* of code.places, in sources.places */
};

struct sources {
	struct checkup *checkup;
	struct mapping *mappings;	/* by image and address; none overlap */
	size_t nr_mappings;
	struct set keys;
	struct source *all;		/* by key's number */
	struct set places;		/* of struct place */
	const char **names;		/* by place's number, after sources_name() */
	struct arena arena;
};

struct place {
	u64 source;		/* an index into sources.all */
	u64 offset;		/* in the file; the address in generated code */
};

#define NO_PLACE	(~0U)

/* The mappings of one image. */
struct image {
	struct mapping *mappings;
	size_t count;
};

void sources_init(struct sources *sources, struct checkup *checkup);
void sources_free(struct sources *sources);
struct image sources_image(const struct sources *sources, const struct raw_sample *sample);
/* The number of the place that @address is, or NO_PLACE. */
u32 sources_place(struct sources *sources, struct image image, const struct raw_sample *sample,
		  u64 address);
/* naming.c: names every place so far, and says in @saved what it could not read. */
void sources_name(struct sources *sources, struct saved_profile *saved);

#endif
