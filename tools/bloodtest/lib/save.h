/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a file so that its name has the old contents or the new, never a part. */
#ifndef BLOODTEST_SAVE_H
#define BLOODTEST_SAVE_H

#include <stdio.h>

#include "lib/util.h"

struct save {
	FILE *out;			/* write here; save_commit() finds any error */

	const char *name;
	char *path;			/* NULL if it is written in place */
	char *temporary;
	bool linked;
};

/*
 * A @path of NULL or "-" is standard output. That, a device and a pipe are
 * written in place. A new file has just @mode, whatever the umask; it has no
 * name until it is whole or, where the file system cannot do that, the name
 * ".bloodtest-*.tmp". Returns 0 or fail().
 */
int save_begin(struct save *save, const char *path, mode_t mode);
/* If the file is standard output, what else is written there goes to standard error. */
int save_keep_to_itself(struct save *save);
/* One of these ends it. Returns 0, or fail() with errno set and the old file whole. */
int save_commit(struct save *save);
void save_abort(struct save *save);

/* Whether both name one regular file. */
bool same_file(const char *a, const char *b);

#endif
