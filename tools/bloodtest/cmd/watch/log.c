// SPDX-License-Identifier: GPL-2.0
/*
 * O_NONBLOCK is no use on the descriptor that we were given: it would be set for
 * all who share it. But a pipe or a socket that polls as writable takes PIPE_BUF
 * bytes without waiting. A terminal promises less, and is opened a second time.
 */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "cmd/watch/log.h"

static bool put(struct log *log, const char *text, size_t size)
{
	struct pollfd room = { .fd = log->fd, .events = POLLOUT };

	while (size && poll(&room, 1, 0) > 0) {
		ssize_t done = write(log->fd, text, size < PIPE_BUF ? size : PIPE_BUF);

		if (done <= 0)
			break;
		log->mid_line = text[done - 1] != '\n';
		text += done;
		size -= done;
	}
	return !size;
}

void log_catch_up(struct log *log)
{
	u64 count = log->dropped - log->told;
	char line[96];

	if (!count)
		return;
	snprintf(line, sizeof(line), "%sbloodtest: %llu line%s could not be written here\n",
		 log->mid_line ? "\n" : "", count, count == 1 ? "" : "s");
	if (put(log, line, strlen(line)))
		log->told = log->dropped;
}

static ssize_t write_lines(void *cookie, const char *text, size_t size)
{
	struct log *log = cookie;

	for (size_t at = 0, length; at < size; at += length) {
		const char *end = memchr(text + at, '\n', size - at);

		length = end ? (size_t)(end + 1 - text) - at : size - at;
		if (!log->dropping) {
			log_catch_up(log);
			log->dropping = log->told < log->dropped || !put(log, text + at, length);
			log->dropped += log->dropping;
		}
		if (end)
			log->dropping = false;
	}
	return size;
}

int log_open(struct log *log, int fd)
{
	const char *terminal = ttyname(fd);
	int again = terminal ? open(terminal, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;

	*log = (struct log){ .fd = again < 0 ? fd : again, .reopened = again >= 0 };
	log->out = fopencookie(log, "w", (cookie_io_functions_t){ .write = write_lines });
	if (!log->out)
		return fail("cannot open the log: %m");
	setvbuf(log->out, NULL, _IOLBF, PIPE_BUF);
	return 0;
}

void log_close(struct log *log)
{
	if (log->out)
		fclose(log->out);
	log->out = NULL;
	log_catch_up(log);
	if (log->reopened)
		close(log->fd);
}
