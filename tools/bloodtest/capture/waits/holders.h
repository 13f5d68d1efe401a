/* SPDX-License-Identifier: GPL-2.0 */
/* Finding who is behind a wait. All of this runs in a helper, since any of it can block. */
#ifndef BLOODTEST_HOLDERS_H
#define BLOODTEST_HOLDERS_H

#include <netinet/in.h>

#include "model/accounts/accounts.h"
#include "model/waits/waits.h"

struct open_file {
	u32 name_hash;			/* of the last part of its link in /proc/PID/fd */
	u32 pid;
	u32 fd;
};

struct endpoint {
	struct in6_addr address;	/* IPv4 is mapped */
	u32 port;
};

/* As in the kernel; <netinet/tcp.h> has them, but clashes with <linux/tcp.h>. */
enum { STATE_ESTABLISHED = 1, STATE_SYN_SENT, STATE_CLOSE_WAIT = 8, STATE_LISTEN = 10 };

struct tcp_socket {
	struct endpoint local, remote;
	u32 inode;			/* 0 until it is accepted */
	u32 unread;
	u32 sent_ms, received_ms, acked_ms;	/* how long ago */
	u32 nr_sent, nr_received;	/* segments with data */
	u8 state;
};

/* What one helper has read so far; each table when it is first needed. */
struct search {
	const struct checkup *checkup;
	struct arena arena;
	bool has_files, has_sockets;
	bool partial;			/* some processes' descriptors were not read */
	struct open_file *files;	/* by name_hash, pid and fd */
	size_t nr_files;
	struct tcp_socket *sockets;	/* by local port, and then the rest of the addresses */
	size_t nr_sockets;
	int sockets_error;
};

/* files.c. These texts last as long as the search, and are "" if they cannot be read. */
__printf(3, 4) const char *proc_text(struct search *search, u32 pid, const char *format, ...);
const char *fd_link(struct search *search, u32 pid, int fd);
/* Returns how many bytes it read, or -1. */
ssize_t read_memory(u32 pid, u64 address, void *to, size_t size);
/* The number after @key, or NOT_MEASURED. */
u64 number_after_key(const char *text, const char *key, int base);
/* The descriptors whose links end as @link does. A hash can collide, so check each. */
const struct open_file *files_named(struct search *search, const char *link, size_t *count);
/* Sets the holder to a process, or to that one of several. */
void add_holder(struct holder_record *found, u32 pid);
void find_lock_holder(struct search *search, const struct wait *wait, struct holder_record *found);
void find_pipe_peer(struct search *search, const struct wait *wait, struct holder_record *found);
void find_socket_owner(struct search *search, u32 inode, struct holder_record *found);

/* mounts.c */
void find_mount(struct search *search, const struct wait *wait, struct holder_record *found);
void find_frozen_mount(struct search *search, const struct wait *wait,
		       struct holder_record *found);

/* sockets.c */
void read_sockets(struct search *search);
const struct tcp_socket *tcp_peer(const struct search *search, const struct tcp_socket *socket);
/* The listener that a connection to @address would reach, or NULL. */
const struct tcp_socket *tcp_listener(const struct search *search, const struct endpoint *address);
/* Whether @server's last data came in, and did not go out. Either can be NULL. */
bool tcp_unanswered(const struct tcp_socket *client, const struct tcp_socket *server);
const char *endpoint_name(struct search *search, const struct endpoint *endpoint);
bool has_listener(struct search *search, u32 pid);
void find_socket_peer(struct search *search, const struct wait *wait, struct holder_record *found);
void find_polled_peer(struct search *search, const struct wait *wait, struct holder_record *found);

/* backlogs.c: calls @add for each. */
void find_backlogs(struct search *search, void (*add)(void *, const struct backlog_record *),
		   void *context);

#endif
