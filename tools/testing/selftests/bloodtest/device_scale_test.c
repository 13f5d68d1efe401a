// SPDX-License-Identifier: GPL-2.0
/* That the device sizes its own buffers. */
#include "device.h"

#define COUNT 50000

static void expect_threads(struct __test_metadata *_metadata, struct bloodtest_header *result,
			   pid_t pid, int life, int expected)
{
	int count = 0;

	for_each_record(thread, result, "threads")
		count += get(thread, "pid") == pid && life_of(thread) == life;
	EXPECT_EQ(expected, count);
	for (int i = 0; i < result->nr_streams; i++) {
		struct bloodtest_stream_desc *stream = stream_at(result, i);

		EXPECT_EQ(0, stream->lost | stream->flags)
			TH_LOG("%s", stream->name);
	}
}

TEST_F(bloodtest, fifty_thousand_threads_and_exits_lose_nothing)
{
	struct bloodtest_header *result;
	pid_t crowd;
	int fd;

	if (sizeof(long) == 4 || read_key("/proc/meminfo", "MemAvailable:") < 1600 * KIB)
		SKIP(return, "needs 64 bits and 1600 MiB of memory");
	set("/proc/sys/kernel/threads-max", 4 * COUNT);
	set("/proc/sys/kernel/pid_max", 4 * COUNT);
	crowd = spawn_crowd(COUNT, LIGHT_THREAD);

	/* To stop, each old thread has to run. */
	fd = start();
	run_light_tasks(COUNT, LIGHT_THREAD);
	must(kill(crowd, SIGSTOP));
	wait_for_stop(crowd);
	result = finish(fd);
	expect_threads(_metadata, result, crowd, 0, COUNT + 1);
	expect_threads(_metadata, result, getpid(), BLOODTEST_TASK_BORN | BLOODTEST_TASK_EXITED,
		       COUNT);
	EXPECT_EQ(COUNT + 1, get(process_of(result, crowd), "nr_threads"));

	/* All at once, on every CPU. */
	fd = start();
	kill_and_reap(crowd);
	result = finish(fd);
	expect_threads(_metadata, result, crowd, BLOODTEST_TASK_EXITED, COUNT + 1);
	EXPECT_EQ(SIGKILL, get(process_of(result, crowd), "exit_code"));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, DEVICE);
}
