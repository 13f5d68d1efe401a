// SPDX-License-Identifier: GPL-2.0
/* That a run keeps no real-time task waiting, however many processes it walks. */
#include "debugfs.h"

#define PERIOD	(200 * US)
#define LIMIT	(300 * US)

static long long worst_latency(void)
{
	long long *worst = map_memory(sizeof(*worst), MAP_SHARED), result;
	int *watching = new_cue();
	pid_t pid = spawn("watcher");

	if (!pid) {
		become_realtime(1);
		give(watching, 1);
		for (;;) {
			long long due = now() + PERIOD, late;

			sleep_until(due);
			late = now() - due;
			if (late > *worst)
				*worst = late;
		}
	}
	await(watching);
	*worst = 0;
	run();
	result = *worst;
	kill_and_reap(pid);
	return result;
}

TEST_F(bloodtest, walk_does_not_hold_the_cpu)
{
	long long idle, walking;

	pin(0);
	spawn_crowd(4000, LIGHT_PROCESS);
	idle = worst_latency();
	if (idle > LIMIT)
		SKIP(return, "needs a steady clock: a run without a walk was %lld ns late", idle);

	record_tasks();
	walking = worst_latency();
	EXPECT_WITHIN(1, walking, LIMIT);
	EXPECT_LT(8000, map_tasks().number);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, TASK);
}
