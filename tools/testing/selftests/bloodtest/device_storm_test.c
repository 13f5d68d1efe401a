// SPDX-License-Identifier: GPL-2.0
/* Checkups that start, finish and close while other CPUs are in the hooks. */
#include "device.h"

static void *exec_at_once(void *unused)
{
	exec_and_burn(0);
	return NULL;
}

/* Threads and processes that exit, and threads that exec, without end. */
static void start_storm(void)
{
	for (int i = 0; i < 3; i++) {
		if (spawn("storm"))
			continue;
		pin(last_online_cpu());
		while (i < 2)
			run_light_tasks(100, i ? LIGHT_PROCESS : LIGHT_THREAD);
		for (;;) {
			pid_t pid = spawn("execs");

			if (!pid) {
				start_thread(exec_at_once, NULL);
				sleep_forever();
			}
			must(waitpid(pid, NULL, WUNTRACED));
			kill_and_reap(pid);
		}
	}
	pin(0);
}

static int compare_identities(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(long long[2]));
}

static int count_duplicates(struct bloodtest_header *result, const char *stream, const char *id)
{
	long long count = stream_of(result, stream)->count, (*all)[2] = calloc(count, sizeof(*all));
	int duplicates = 0;

	for_each_record(task, result, stream) {
		all[task.index][0] = get(task, id);
		/* A thread that calls exec shares its new identity with the old leader. */
		if (!strcmp(id, "tid") && !strcmp(get_text(task, "comm"), "execs"))
			all[task.index][1] = -task.index;
		else
			all[task.index][1] = get(task, "start_ns");
	}
	qsort(all, count, sizeof(*all), compare_identities);
	for (int i = 1; i < count; i++)
		duplicates += !compare_identities(all[i - 1], all[i]);
	free(all);
	return duplicates;
}

/* Returns how many exits it saw. */
static int expect_sane(struct __test_metadata *_metadata, struct bloodtest_header *result,
		       long long elapsed)
{
	long long total = 0;
	int exits = 0;

	for_each_record(thread, result, "threads") {
		EXPECT_WITHIN(0, get(thread, "cpu_ns"), elapsed);
		EXPECT_WITHIN(0, get(thread, "wait_ns"), elapsed + 2 * result->tick_ns);
		total += get(thread, "cpu_ns");
		exits += !!(life_of(thread) & BLOODTEST_TASK_EXITED);
	}
	EXPECT_WITHIN(1, total, elapsed * sysconf(_SC_NPROCESSORS_ONLN));
	EXPECT_EQ(0, count_duplicates(result, "threads", "tid"));
	EXPECT_EQ(0, count_duplicates(result, "processes", "pid"));
	munmap(result, result->size);
	return exits;
}

TEST_F(bloodtest, exits_at_the_edges_spoil_no_result)
{
	int exits = 0;

	start_storm();
	for (int i = 0; i < 100 || exits < 100; i++) {
		long long began = now();
		int fd = start();
		struct bloodtest_header *result;

		sleep_for(i % 4 * MS);
		result = finish_and_map(fd);
		exits += expect_sane(_metadata, result, now() - began);
		close(fd);
	}
}

/* A hook that outlives its checkup writes to freed memory, which the survivor may get. */
TEST_F(bloodtest, close_does_not_free_under_a_hook)
{
	long long began = now();
	struct bloodtest_header *result;
	int survivor = start();

	start_storm();
	for (int i = 0; i < 100; i++) {
		int fd = start_with(i % 4 ? accounting() : profiling(1000));

		sleep_for(i % 3 * MS);
		close(fd);
	}
	result = finish(survivor);
	EXPECT_LT(0, expect_sane(_metadata, result, now() - began));
}

TEST_F(bloodtest, kill_at_any_moment_leaks_no_place)
{
	start_storm();
	for (int i = 0; i < 40; i++) {
		int *looping = new_cue();
		pid_t pid = spawn("killed");

		if (!pid) {
			give(looping, 1);
			for (;;)
				finish(start_with(i % 2 ? accounting() : profiling(1000)));
		}
		await(looping);
		sleep_for(i * i * 30 * US);
		must(kill(pid, SIGKILL));
		ASSERT_EQ(SIGKILL, reap(pid));
	}
	for (int i = 0; i < BLOODTEST_MAX_CHECKUPS; i++)
		EXPECT_EQ(0, try_start(open_device(), accounting()));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, DEVICE);
}
