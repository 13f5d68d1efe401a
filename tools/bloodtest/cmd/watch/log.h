/* SPDX-License-Identifier: GPL-2.0 */
/* A stream of lines that never waits for its reader. What does not fit is dropped and counted. */
#ifndef BLOODTEST_WATCH_LOG_H
#define BLOODTEST_WATCH_LOG_H

#include <stdio.h>

#include "lib/util.h"

struct log {
	FILE *out;		/* write here */
	u64 dropped;		/* lines, in all */

	int fd;
	bool reopened;
	u64 told;		/* how many of them the log has been told of */
	bool mid_line;		/* the last byte that went out ended no line */
	bool dropping;		/* the rest of this line goes too */
};

/* @log must not move. SIGPIPE is the caller's to ignore. 0 or fail(). */
int log_open(struct log *log, int fd);
/* Says how many lines were dropped, if there is room again. */
void log_catch_up(struct log *log);
void log_close(struct log *log);

#endif
