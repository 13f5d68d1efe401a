// SPDX-License-Identifier: GPL-2.0
/*
 * Drops and retransmits in every network namespace. /proc/net has them for one,
 * and to find the others before the window, user space would have to ask every
 * process.
 */
#include <linux/rtnetlink.h>
#include <net/ip.h>
#include <net/tcp.h>
#include <net/transp_v6.h>

#include "checkup.h"

enum netns_counter {
	TCP_IN_SEGMENTS,
	TCP_OUT_SEGMENTS,
	TCP_RETRANSMITS,
	TCP_OVERFLOWS,
	TCP_DROPS,
	UDP_DATAGRAMS,
	UDP_DROPS,
	NR_NETNS_COUNTERS
};

struct netns_record {
	aligned_u64 cookie;		/* unlike the inode, it is never reused */
	u64 counters[NR_NETNS_COUNTERS];
	u32 inode;
	u32 tcp_sockets;
	u32 tcp_time_waits;
	u32 local_ports;
};

#define COUNTER(name, index) BLOODTEST_FIELD_AS(struct netns_record, u64, counters[index], name, "")

static const struct bloodtest_field netns_fields[] = {
	BLOODTEST_FIELD(struct netns_record, u64, cookie),
	COUNTER("tcp_in_segments", TCP_IN_SEGMENTS),
	COUNTER("tcp_out_segments", TCP_OUT_SEGMENTS),
	COUNTER("tcp_retransmits", TCP_RETRANSMITS),
	COUNTER("tcp_overflows", TCP_OVERFLOWS),
	COUNTER("tcp_drops", TCP_DROPS),
	COUNTER("udp_datagrams", UDP_DATAGRAMS),
	COUNTER("udp_drops", UDP_DROPS),
	BLOODTEST_FIELD(struct netns_record, u32, inode),
	BLOODTEST_FIELD(struct netns_record, u32, tcp_sockets),
	BLOODTEST_FIELD(struct netns_record, u32, tcp_time_waits),
	BLOODTEST_FIELD(struct netns_record, u32, local_ports),
};

static const struct bloodtest_layout netns_layout =
	BLOODTEST_LAYOUT("netns", struct netns_record, netns_fields);

/**
 * struct netns_state - the collector
 * @baselines:	the totals at the start, in the order of net_namespace_list
 * @records:	the stream
 */
struct netns_state {
	struct bloodtest_pages baselines;
	struct bloodtest_pages *records;
};

static void add_udp(u64 *counters, void __percpu *mib)
{
	counters[UDP_DATAGRAMS] += snmp_fold_field(mib, UDP_MIB_INDATAGRAMS);
	counters[UDP_DROPS] += snmp_fold_field(mib, UDP_MIB_RCVBUFERRORS) +
			       snmp_fold_field(mib, UDP_MIB_MEMERRORS);
}

static void read_net(struct netns_record *record, struct net *net)
{
	void __percpu *tcp = net->mib.tcp_statistics, *more = net->mib.net_statistics;
	u64 *counters = record->counters;
	int low, high;

	inet_get_local_port_range(net, &low, &high);
	record->local_ports = high - low + 1;
	record->cookie = net->net_cookie;
	record->inode = net->ns.inum;
	record->tcp_sockets = sock_prot_inuse_get(net, &tcp_prot);
	record->tcp_time_waits = refcount_read(&net->ipv4.tcp_death_row.tw_refcount) - 1;
	counters[TCP_IN_SEGMENTS] = snmp_fold_field(tcp, TCP_MIB_INSEGS);
	counters[TCP_OUT_SEGMENTS] = snmp_fold_field(tcp, TCP_MIB_OUTSEGS);
	counters[TCP_RETRANSMITS] = snmp_fold_field(tcp, TCP_MIB_RETRANSSEGS);
	counters[TCP_OVERFLOWS] = snmp_fold_field(more, LINUX_MIB_LISTENOVERFLOWS);
	counters[TCP_DROPS] = snmp_fold_field(more, LINUX_MIB_TCPBACKLOGDROP) +
			      snmp_fold_field(more, LINUX_MIB_TCPRCVQDROP);
	add_udp(counters, net->mib.udp_statistics);
	/* As a module, IPv6 can free its counters at any time. */
#ifdef CONFIG_IPV6
	if (net->mib.udp_stats_in6) {
		record->tcp_sockets += sock_prot_inuse_get(net, &tcpv6_prot);
		add_udp(counters, net->mib.udp_stats_in6);
	}
#endif
}

/* Returns 0 or -EINTR. What it could not read is counted in @pages. */
static int read_all(struct bloodtest_pages *pages)
{
	struct net *net;
	int err = 0;

	if (!down_read_trylock(&net_rwsem)) {
		bloodtest_pages_drop(pages);
		return 0;
	}
	for_each_net(net) {
		/* No reclaim, since namespaces cannot come or go meanwhile. */
		struct netns_record *record = bloodtest_pages_add(pages, BLOODTEST_GFP_NOWAIT);

		if (record)
			read_net(record, net);
		err = bloodtest_yield();
		if (err)
			break;
	}
	up_read(&net_rwsem);
	return err;
}

static int netns_before_start(struct bloodtest_checkup *checkup, void *data)
{
	struct netns_state *state = data;

	return read_all(&state->baselines);
}

/* A namespace that is not among the baselines is new, and comes after all that are. */
static int netns_finalize(struct bloodtest_checkup *checkup, void *data)
{
	struct netns_state *state = data;
	const struct netns_record *baseline;
	struct netns_record *record;
	int err;

	if (atomic_long_read(&state->baselines.dropped)) {
		bloodtest_pages_drop(state->records);
		return 0;
	}
	err = read_all(state->records);
	if (err)
		return err;

	bloodtest_for_each_record(record, state->records) {
		do {
			baseline = bloodtest_pages_pop(&state->baselines);
		} while (baseline && baseline->cookie != record->cookie);

		/* The kernel's counters wrap at the size of a long. */
		for (int i = 0; baseline && i < NR_NETNS_COUNTERS; i++)
			record->counters[i] = (unsigned long)(record->counters[i] -
							      baseline->counters[i]);
		if (bloodtest_yield())
			return -EINTR;
	}
	return 0;
}

static int netns_prepare(struct bloodtest_checkup *checkup, void *data,
			 const struct bloodtest_config *config)
{
	struct netns_state *state = data;

	bloodtest_init_scratch(checkup, &state->baselines, netns_layout.size,
			       BLOODTEST_SHARE_NETNS);
	bloodtest_pages_reserve(&state->baselines, 1, BLOODTEST_GFP);
	state->records = bloodtest_add_stream(checkup, &netns_layout, BLOODTEST_SHARE_NETNS, true);
	return PTR_ERR_OR_ZERO(state->records);
}

static void netns_release(void *data)
{
	struct netns_state *state = data;

	bloodtest_pages_free(&state->baselines);
}

const struct bloodtest_collector bloodtest_netns_collector = {
	.size		= sizeof(struct netns_state),
	.prepare	= netns_prepare,
	.before_start	= netns_before_start,
	.finalize	= netns_finalize,
	.release	= netns_release,
};
