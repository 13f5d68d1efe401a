/* SPDX-License-Identifier: GPL-2.0 */
/* The directory in which watch keeps checkups, held to a size. */
#ifndef BLOODTEST_STORE_H
#define BLOODTEST_STORE_H

#include "lib/util.h"

#define STORE_NAME_SIZE	80

struct store {
	const char *path;
	u64 limit;			/* bytes, for our own files together */
	int lock;
};

/* A checkup on its way to the store. */
struct kept {
	struct buffer bytes;		/* as from container_lay_out() */
	const char *tag;		/* for its name: a finding, or "before" */
	char name[STORE_NAME_SIZE];	/* set once it is saved */
};

/* Makes the directory if need be, and keeps other watchers out. 0 or fail(). */
int store_open(struct store *store, const char *path, u64 limit);
void store_close(struct store *store);

/*
 * Saves the checkups in turn, so put the one that matters first. It stops, with
 * fail(), at the first that it cannot write or that would take the batch over
 * the limit. Only then do the oldest files make room: a save that fails or is
 * killed costs none. A directory that has gone is made again. Returns how many
 * were saved.
 */
size_t store_save(struct store *store, struct kept *batch, size_t count);

#endif
