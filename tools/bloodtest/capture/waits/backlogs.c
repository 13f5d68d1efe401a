// SPDX-License-Identifier: GPL-2.0
/* TCP connections that wait for a server on this machine: to accept, to read, or to reply. */
#include "capture/waits/holders.h"

#define LEAST_AGE_MS	1000

struct tally {
	u32 count;
	u32 age_ms;
	const struct tcp_socket *oldest;
};

static enum backlog_kind kind_of(const struct search *search, const struct tcp_socket *socket)
{
	if (socket->state == STATE_LISTEN || socket->received_ms < LEAST_AGE_MS)
		return NR_BACKLOG_KINDS;
	if (!socket->inode)
		return BACKLOG_UNACCEPTED;
	if (socket->state != STATE_ESTABLISHED)
		return NR_BACKLOG_KINDS;
	if (socket->unread)
		return BACKLOG_UNREAD;
	/* A stream that goes one way, such as a log, expects no reply. */
	if (!socket->nr_received || socket->nr_received > 2ULL * socket->nr_sent + 1)
		return NR_BACKLOG_KINDS;
	return !socket->nr_sent || tcp_unanswered(tcp_peer(search, socket), socket) ?
	       BACKLOG_UNANSWERED : NR_BACKLOG_KINDS;
}

static struct backlog_record describe(struct search *search, enum backlog_kind kind,
				      const struct tally *tally)
{
	const struct tcp_socket *socket = tally->oldest, *peer = tcp_peer(search, socket);
	const struct tcp_socket *listener = tcp_listener(search, &socket->local);
	struct holder_record server = {}, client = {};

	find_socket_owner(search, socket->inode ?: listener->inode, &server);
	if (peer)
		find_socket_owner(search, peer->inode, &client);
	return (struct backlog_record){
		.kind = kind, .count = tally->count, .age_ns = tally->age_ms * NSEC_PER_MSEC,
		.server_pid = server.holder_pid, .client_pid = client.holder_pid,
		.address = endpoint_name(search, &socket->local),
	};
}

void find_backlogs(struct search *search, void (*add)(void *, const struct backlog_record *),
		   void *context)
{
	const struct tcp_socket *socket, *end;

	read_sockets(search);
	end = search->sockets + search->nr_sockets;
	for (socket = search->sockets; socket < end;) {
		struct tally tallies[NR_BACKLOG_KINDS + 1] = {};
		bool replies = false;

		for (u32 port = socket->local.port; socket < end && socket->local.port == port;
		     socket++) {
			struct tally *tally;

			if (!tcp_listener(search, &socket->local))
				continue;
			replies |= socket->nr_sent && socket->sent_ms < LEAST_AGE_MS;
			tally = &tallies[kind_of(search, socket)];
			tally->count++;
			if (socket->received_ms >= tally->age_ms) {
				tally->age_ms = socket->received_ms;
				tally->oldest = socket;
			}
		}
		/* One slow request, or any while others get replies, may be a long poll. */
		if (replies || tallies[BACKLOG_UNANSWERED].count < 2)
			tallies[BACKLOG_UNANSWERED].count = 0;
		for (int kind = 0; kind < NR_BACKLOG_KINDS; kind++) {
			struct backlog_record backlog;

			if (!tallies[kind].count)
				continue;
			backlog = describe(search, kind, &tallies[kind]);
			add(context, &backlog);
		}
	}
}
