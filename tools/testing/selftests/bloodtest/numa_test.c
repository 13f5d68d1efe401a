// SPDX-License-Identifier: GPL-2.0
/* That a CPU's samples lie on its own node, whichever node the reader runs on. */
#include <linux/mempolicy.h>

#include "debugfs.h"

static int node_of_page(void *page)
{
	int node;

	must(syscall(SYS_get_mempolicy, &node, NULL, 0, page, MPOL_F_NODE | MPOL_F_ADDR));
	return node;
}

TEST_F(bloodtest, pages_do_not_lie_on_the_readers_node)
{
	int cpus[] = { 0, last_online_cpu() };
	unsigned int nodes[2];

	for (int i = 0; i < 2; i++) {
		pin(cpus[i]);
		must(getcpu(NULL, &nodes[i]));
		spawn_spinner("spinner", cpus[i]);
	}
	if (nodes[0] == nodes[1])
		SKIP(return, "needs its first and last CPU on different nodes");
	set(PERF "perf_freq", 1000);
	set(PERF "rec_max", 2000);
	set(PERF "on", 1);

	for (int reader = 0; reader < 2; reader++) {
		pin(cpus[reader]);
		run();
		for (int i = 0; i < 2; i++) {
			struct records samples = map_samples(cpus[i]);

			EXPECT_LT(0, samples.nr_pages);
			for (long j = 0; j < samples.number; j += samples.per_page)
				EXPECT_EQ(nodes[i], node_of_page(record_at(&samples, j)));
		}
	}
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, PERF);
}
