// SPDX-License-Identifier: GPL-2.0
/* Interfaces and TCP, in the tool's own network namespace. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "capture/probes/probe.h"

enum {
	BYTES_IN = 1, PACKETS_IN, ERRORS_IN, DROPS_IN,
	BYTES_OUT, PACKETS_OUT, ERRORS_OUT, DROPS_OUT,
};

/* /proc/net/dev has eight columns for each direction; we want the first four. */
#define COLUMNS	8
#define WANTED	4

static void read_links(struct files *files, struct rows *rows, struct rows *before)
{
	char *text = read_rows_text(files, rows, "/proc/net/dev");
	char *line;

	while (text && (line = take_line(&text))) {
		u64 value[2 * COLUMNS], any = 0;
		char *numbers = strchr(line, ':');
		struct row *row;
		int at = 0;

		if (!numbers)
			continue;
		*numbers++ = '\0';
		while (at < 2 * COLUMNS && take_number(&numbers, &value[at]))
			any |= value[at++];
		if (at < 2 * COLUMNS || (before && !any))
			continue;
		row = rows_add(rows, take_word(&line));
		for (at = 0; at < WANTED; at++) {
			row_set(row, BYTES_IN + at, value[at]);
			row_set(row, BYTES_OUT + at, value[COLUMNS + at]);
		}
	}
}

#define DROPS	(OF(DROPS_IN) | OF(DROPS_OUT))
#define ERRORS	(OF(ERRORS_IN) | OF(ERRORS_OUT))
#define TRIED	(OF(PACKETS_IN) | OF(PACKETS_OUT) | DROPS | ERRORS)

static const struct formula link_formulas[] = {
	{ METRIC_NET_RECEIVED, OF(BYTES_IN), 1, OF(ROW_TIME), 0 },
	{ METRIC_NET_SENT, OF(BYTES_OUT), 1, OF(ROW_TIME), 0 },
	{ METRIC_NET_PACKETS_IN, OF(PACKETS_IN), 1, OF(ROW_TIME), 0 },
	{ METRIC_NET_PACKETS_OUT, OF(PACKETS_OUT), 1, OF(ROW_TIME), 0 },
	{ METRIC_NET_DROPS, DROPS, 1, TRIED, 0 },
	{ METRIC_NET_ERRORS, ERRORS, 1, TRIED, 0 },
};

const struct probe link_probe = { .read = read_links, PROBE_FORMULAS(link_formulas) };

enum { SEGMENTS = 1, RETRANSMITS, OVERFLOWS };

/* A line of names and a line of numbers, each after the same @title. */
static void parse_table(char *text, const char *title, const struct key *keys, struct row *row)
{
	char *names, *numbers, *name, *number;
	u64 value;

	text = text ? strstr(text, title) : NULL;
	if (!text)
		return;
	names = take_line(&text);
	numbers = take_line(&text);
	while (numbers && keys->name && (name = take_word(&names))) {
		number = take_word(&numbers);
		if (number && !strcmp(name, keys->name) && take_number(&number, &value))
			row_set(row, keys++->counter, value);
	}
}

static void read_tcp(struct files *files, struct rows *rows, struct rows *before)
{
	/* In the files' order */
	static const struct key tcp[] = {
		{ "OutSegs", SEGMENTS }, { "RetransSegs", RETRANSMITS }, {}
	};
	static const struct key extended[] = { { "ListenOverflows", OVERFLOWS }, {} };
	char *text = read_rows_text(files, rows, "/proc/net/snmp");
	struct row *row;

	if (!text) {
		if (errno == ENOENT && !access(files_path(files, "/proc/self"), F_OK))
			rows->failure = "no IPv4 in this kernel";
		return;
	}
	row = rows_add(rows, NULL);
	parse_table(text, "Tcp:", tcp, row);
	parse_table(read_text(files, "/proc/net/netstat"), "TcpExt:", extended, row);
}

#define TCP_STATE_LISTEN	0x0a

/* Several sockets can listen on one port. */
static void add_queue(struct readings *readings, unsigned int port, unsigned int queued)
{
	const char *name = arena_printf(readings->arena, "tcp:%u", port);

	for (size_t i = readings->count; i--;) {
		struct vital *vital = &readings->list[i];

		if (vital->metric != &metrics[METRIC_TCP_LISTEN_QUEUE])
			break;
		if (!strcmp(vital->subject, name)) {
			vital->amount += queued;
			vital->value = vital->amount;
			return;
		}
	}
	readings_add(readings, METRIC_TCP_LISTEN_QUEUE, name, queued, 1);
}

/* Listeners come first, so this stops before the connections, which may be millions. */
static void add_listeners(struct files *files, struct readings *readings, const char *path)
{
	FILE *file = fopen(files_path(files, path), "re");
	unsigned int port, state, queued;
	char line[256];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%*d: %*[^:]:%x %*s %x %*x:%x", &port, &state, &queued) != 3)
			continue;
		if (state != TCP_STATE_LISTEN)
			break;
		if (queued)
			add_queue(readings, port, queued);
	}
	fclose(file);
}

static void find_full_listeners(struct files *files, struct readings *readings, struct rows *after)
{
	const struct vital *overflows = readings_find(readings, METRIC_TCP_LISTEN_OVERFLOWS);

	if (overflows && overflows->amount) {
		add_listeners(files, readings, "/proc/net/tcp");
		add_listeners(files, readings, "/proc/net/tcp6");
	}
}

static const struct formula tcp_formulas[] = {
	/* OutSegs leaves the retransmitted ones out. */
	{ METRIC_TCP_RETRANSMITS, OF(RETRANSMITS), 1, OF(SEGMENTS) | OF(RETRANSMITS), 0 },
	{ METRIC_TCP_LISTEN_OVERFLOWS, OF(OVERFLOWS), 1, OF(ROW_TIME), 0 },
};

const struct probe tcp_probe = {
	.read = read_tcp,
	.finish = find_full_listeners,
	PROBE_FORMULAS(tcp_formulas),
};
