// SPDX-License-Identifier: GPL-2.0
/* The other end of a socket, through sock_diag, in the tool's own network namespace. */
#include <arpa/inet.h>
#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <linux/unix_diag.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/waits/holders.h"

#define MAX_SOCKETS	20000
/* A delayed acknowledgment comes within these. A keepalive's comes much later. */
#define LEAST_DELAY_MS	20
#define MOST_DELAY_MS	500

typedef void take_fn(const struct nlmsghdr *reply, struct buffer *out);

/* 0 or an errno. */
static int ask(const void *request, size_t size, int flags, take_fn *take, struct buffer *out)
{
	struct nlmsghdr header = {
		.nlmsg_len = NLMSG_LENGTH(size), .nlmsg_type = SOCK_DIAG_BY_FAMILY,
		.nlmsg_flags = NLM_F_REQUEST | flags,
	};
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)request, size } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
	int fd = socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG), error = -1;
	long replies[32768 / sizeof(long)];

	if (fd < 0)
		return errno;
	if (sendmsg(fd, &message, 0) < 0)
		error = errno;
	while (error < 0) {
		ssize_t left = recv(fd, replies, sizeof(replies), 0);

		if (left <= 0)
			error = errno ?: EIO;
		for (struct nlmsghdr *reply = (void *)replies; error < 0 && NLMSG_OK(reply, left);
		     reply = NLMSG_NEXT(reply, left)) {
			if (reply->nlmsg_type == NLMSG_DONE || reply->nlmsg_type == NLMSG_ERROR)
				error = -*(int *)NLMSG_DATA(reply);
			else
				take(reply, out);
			if (error < 0 && !flags)
				error = 0;
			if (out->size > MAX_SOCKETS * sizeof(struct tcp_socket))
				error = E2BIG;
		}
	}
	close(fd);
	return error;
}

/* Copies as much of an attribute as fits. They follow a message of @skip bytes. */
static void get_attribute(const struct nlmsghdr *reply, size_t skip, int type, void *to,
			  size_t size)
{
	const struct rtattr *at = (const void *)((const char *)NLMSG_DATA(reply) + skip);

	for (int left = NLMSG_PAYLOAD(reply, skip); RTA_OK(at, left); at = RTA_NEXT(at, left))
		if (at->rta_type == type)
			memcpy(to, RTA_DATA(at), min(size, (size_t)RTA_PAYLOAD(at)));
}

static struct endpoint endpoint_of(u8 family, const __be32 *address, __be16 port)
{
	struct endpoint endpoint = { .port = ntohs(port) };

	if (family == AF_INET6) {
		memcpy(&endpoint.address, address, sizeof(endpoint.address));
	} else if (*address) {
		endpoint.address.s6_addr32[2] = htonl(0xffff);
		endpoint.address.s6_addr32[3] = *address;
	}
	return endpoint;
}

static void take_tcp(const struct nlmsghdr *reply, struct buffer *out)
{
	const struct inet_diag_msg *message = NLMSG_DATA(reply);
	const struct inet_diag_sockid *id = &message->id;
	struct tcp_info info = {};

	get_attribute(reply, sizeof(*message), INET_DIAG_INFO, &info, sizeof(info));
	buffer_add(out, &(struct tcp_socket){
		.local = endpoint_of(message->idiag_family, id->idiag_src, id->idiag_sport),
		.remote = endpoint_of(message->idiag_family, id->idiag_dst, id->idiag_dport),
		.inode = message->idiag_inode,
		.unread = message->idiag_rqueue,
		.sent_ms = info.tcpi_last_data_sent,
		.received_ms = info.tcpi_last_data_recv,
		.acked_ms = info.tcpi_last_ack_recv,
		.nr_sent = info.tcpi_data_segs_out,
		.nr_received = info.tcpi_data_segs_in,
		.state = message->idiag_state,
	}, sizeof(struct tcp_socket));
}

static int compare_endpoints(const struct endpoint *a, const struct endpoint *b)
{
	return compare_u64(a->port, b->port) ?:
	       memcmp(&a->address, &b->address, sizeof(a->address));
}

static int by_address(const void *a, const void *b)
{
	const struct tcp_socket *x = a, *y = b;

	return compare_endpoints(&x->local, &y->local) ?: compare_endpoints(&x->remote, &y->remote);
}

void read_sockets(struct search *search)
{
	struct inet_diag_req_v2 request = {
		.sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_TCP,
		.idiag_ext = BIT(INET_DIAG_INFO - 1),
		.idiag_states = BIT(STATE_ESTABLISHED) | BIT(STATE_SYN_SENT) |
				BIT(STATE_CLOSE_WAIT) | BIT(STATE_LISTEN),
	};
	struct buffer sockets = {};

	if (search->has_sockets)
		return;
	search->has_sockets = true;
	search->sockets_error = ask(&request, sizeof(request), NLM_F_DUMP, take_tcp, &sockets);
	request.sdiag_family = AF_INET6;
	if (!search->sockets_error)
		search->sockets_error = ask(&request, sizeof(request), NLM_F_DUMP, take_tcp,
					    &sockets);
	search->nr_sockets = sockets.size / sizeof(*search->sockets);
	search->sockets = arena_take(&search->arena, &sockets);
	sort(search->sockets, search->nr_sockets, sizeof(*search->sockets), by_address);
}

static const struct tcp_socket *find_tcp(const struct search *search, struct tcp_socket key)
{
	return bsearch(&key, search->sockets, search->nr_sockets, sizeof(key), by_address);
}

const struct tcp_socket *tcp_peer(const struct search *search, const struct tcp_socket *socket)
{
	return find_tcp(search, (struct tcp_socket){
		.local = socket->remote, .remote = socket->local
	});
}

const struct tcp_socket *tcp_listener(const struct search *search, const struct endpoint *address)
{
	return find_tcp(search, (struct tcp_socket){ .local = *address }) ?:
	       find_tcp(search, (struct tcp_socket){ .local.port = address->port });
}

/*
 * The times are in ticks, so a reply and the next request can share one. But a
 * server that does not reply acknowledges the request a little later.
 */
bool tcp_unanswered(const struct tcp_socket *client, const struct tcp_socket *server)
{
	if (!client)
		return server && server->received_ms < server->sent_ms;
	return client->sent_ms < client->received_ms ||
	       (client->sent_ms == client->received_ms && client->nr_sent &&
		client->sent_ms >= client->acked_ms + LEAST_DELAY_MS &&
		client->sent_ms <= client->acked_ms + MOST_DELAY_MS);
}

const char *endpoint_name(struct search *search, const struct endpoint *endpoint)
{
	const struct in6_addr *address = &endpoint->address;
	char text[INET6_ADDRSTRLEN];

	if (IN6_IS_ADDR_UNSPECIFIED(address))
		return arena_printf(&search->arena, "*:%u", endpoint->port);
	if (IN6_IS_ADDR_V4MAPPED(address))
		return arena_printf(&search->arena, "%s:%u", inet_ntop(AF_INET,
				    &address->s6_addr32[3], text, sizeof(text)), endpoint->port);
	return arena_printf(&search->arena, "[%s]:%u",
			    inet_ntop(AF_INET6, address, text, sizeof(text)), endpoint->port);
}

static void find_tcp_peer(struct search *search, const struct tcp_socket *socket, const char *lead,
			  struct holder_record *found)
{
	const struct tcp_socket *peer = tcp_peer(search, socket);

	found->what = arena_printf(&search->arena, "%s %s", lead,
				   endpoint_name(search, &socket->remote));
	if (peer && !peer->inode)
		peer = tcp_listener(search, &peer->local);
	if (peer)
		find_socket_owner(search, peer->inode, found);
}

static void take_unix(const struct nlmsghdr *reply, struct buffer *out)
{
	u32 peer = 0;

	get_attribute(reply, sizeof(struct unix_diag_msg), UNIX_DIAG_PEER, &peer, sizeof(peer));
	buffer_add(out, &peer, sizeof(peer));
}

void find_socket_peer(struct search *search, const struct wait *wait, struct holder_record *found)
{
	struct unix_diag_req request = {
		.sdiag_family = AF_UNIX, .udiag_show = UDIAG_SHOW_PEER,
		.udiag_ino = number_after_key(fd_link(search, wait->pid, wait->fd), "socket:[", 10),
		.udiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE },
	};
	const char *lead = wait->detail == BLOODTEST_WAIT_WRITE ? "room to send to" : "data from";
	struct buffer peer = {};

	found->object = request.udiag_ino;
	read_sockets(search);
	for (size_t i = 0; i < search->nr_sockets; i++) {
		const struct tcp_socket *socket = &search->sockets[i];

		if (socket->inode == request.udiag_ino)
			return find_tcp_peer(search, socket, socket->state == STATE_SYN_SENT ?
					     "connecting to" : lead, found);
	}
	if (!ask(&request, sizeof(request), 0, take_unix, &peer) && peer.size) {
		found->what = "a Unix socket";
		find_socket_owner(search, *(u32 *)peer.data, found);
	}
	buffer_free(&peer);
}

static bool has_socket(struct search *search, u32 pid, const struct tcp_socket *socket)
{
	const char *link = arena_printf(&search->arena, "socket:[%u]", socket->inode);
	size_t count;

	for (const struct open_file *file = files_named(search, link, &count); count--; file++)
		if (file->pid == pid)
			return true;
	return false;
}

bool has_listener(struct search *search, u32 pid)
{
	read_sockets(search);
	for (size_t i = 0; i < search->nr_sockets; i++)
		if (search->sockets[i].state == STATE_LISTEN &&
		    has_socket(search, pid, &search->sockets[i]))
			return true;
	return false;
}

/* Nothing says which descriptor a poll is for. It is likely the oldest request with no reply. */
void find_polled_peer(struct search *search, const struct wait *wait, struct holder_record *found)
{
	const struct tcp_socket *oldest = NULL;

	read_sockets(search);
	for (size_t i = 0; i < search->nr_sockets; i++) {
		const struct tcp_socket *socket = &search->sockets[i];
		const struct tcp_socket *peer = tcp_peer(search, socket);

		if (socket->state != STATE_ESTABLISHED || !socket->nr_sent ||
		    tcp_listener(search, &socket->local) ||
		    !(tcp_unanswered(socket, peer) || (peer && peer->unread)) ||
		    (oldest && socket->sent_ms <= oldest->sent_ms))
			continue;
		if (has_socket(search, wait->pid, socket))
			oldest = socket;
	}
	if (!oldest)
		return;
	find_tcp_peer(search, oldest, "reply from", found);
	if (found->holder_pid)
		found->certainty = HOLDER_LIKELY;
}
