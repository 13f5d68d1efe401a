// SPDX-License-Identifier: GPL-2.0
/* That a checkup leaves a nohz_full CPU in peace, and still accounts for its time. */
#include "device.h"

#define NOHZ_FULL "/sys/devices/system/cpu/nohz_full"

struct interrupts {
	long long all, timer;
};

/* What /proc/interrupts lists for a CPU. */
static struct interrupts count_interrupts(int cpu)
{
	char *table = read_file("/proc/interrupts");
	struct interrupts total = {};
	int column = 0;

	for (int i = 0; i < cpu; i++)
		column += cpu_is_online(i);
	strtok(table, "\n");
	for (char *line; (line = strtok(NULL, "\n"));) {
		char *at = strchr(line, ':') + 1;

		for (int i = 0; i < column; i++)
			strtoll(at, &at, 10);
		total.all += atoll(at);
		if (strstr(at, "timer"))
			total.timer += atoll(at);
	}
	return total;
}

static struct bloodtest_header *checkup(__u32 flags)
{
	struct bloodtest_start request = profiling(200);
	int fd;

	request.flags |= flags;
	request.counters = request.sample_event;
	request.nr_counters = 1;
	fd = start_with(request);
	sleep_for(300 * MS);
	return finish(fd);
}

TEST_F(bloodtest, quiet_cpu_is_not_interrupted)
{
	int cpu = read_number(NOHZ_FULL), tries = 0;
	struct bloodtest_header *result;
	struct interrupts before, after;
	long long used;
	pid_t pid;

	if (!cpu)
		SKIP(return, "needs nohz_full=");
	pin(0);
	pid = spawn_spinner("quiet", cpu);
	/*
	 * The premise is a CPU with no timer of its own. One that fires, such as the
	 * tick before it stops, can bring other interrupts with it.
	 */
	do {
		used = -process_cpu_ns(pid);
		before = count_interrupts(cpu);
		result = checkup(0);
		after = count_interrupts(cpu);
		used += process_cpu_ns(pid);
	} while (after.timer != before.timer && ++tries < 2 * TRIES);
	EXPECT_EQ(before.all, after.all);

	EXPECT_TRUE(get(only(result, "cpus", "cpu", cpu), "flags") & BLOODTEST_CPU_NOHZ_FULL);
	EXPECT_FALSE(get(only(result, "cpus", "cpu", 0), "flags") & BLOODTEST_CPU_NOHZ_FULL);
	EXPECT_EQ(ECANCELED, get(only(result, "sampling", "cpu", cpu), "error"));
	EXPECT_EQ(ECANCELED, get(only(result, "counters", "cpu", cpu), "error"));
	EXPECT_EQ(0, get(only(result, "sampling", "cpu", 0), "error"));

	/*
	 * Without a tick, the scheduler's own figure moves once a second. The window
	 * is no bound for it: that is by another clock, which runs a little apart.
	 */
	EXPECT_WITHIN(270 * MS, get(thread_of(result, pid), "cpu_ns"), used);
	EXPECT_WITHIN(270 * MS, get(thread_of(result, pid), "user_ns"), 2 * window_ns(result));
	EXPECT_WITHIN(270 * MS, get(only(result, "cpus", "cpu", cpu), "user_ns"),
		      2 * window_ns(result));
}

TEST_F(bloodtest, quiet_cpu_is_not_skipped_when_asked_for)
{
	struct bloodtest_stream_desc *samples;
	int cpu = read_number(NOHZ_FULL);
	struct bloodtest_header *result;

	if (!cpu)
		SKIP(return, "needs nohz_full=");
	pin(0);
	spawn_spinner("quiet", cpu);
	result = checkup(BLOODTEST_START_NOHZ_FULL);
	EXPECT_EQ(0, get(only(result, "sampling", "cpu", cpu), "error"));
	EXPECT_EQ(0, get(only(result, "counters", "cpu", cpu), "error"));
	samples = find_stream(result, "samples", cpu);
	ASSERT_NE(NULL, samples);
	EXPECT_LT(0, samples->count);
}

TEST_F(bloodtest, rate_that_needs_the_tick_is_not_taken)
{
	static const struct bloodtest_event faults = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
	};
	struct bloodtest_start request = profiling(200);
	int fd = open(DEVICE, O_RDONLY);

	if (!read_number(NOHZ_FULL))
		SKIP(return, "needs nohz_full=");
	request.sample_event = (uintptr_t)&faults;
	EXPECT_EQ(ECANCELED, try_start(fd, request));
	request.flags &= ~BLOODTEST_START_FREQ;
	EXPECT_EQ(0, try_start(fd, request));
	request.flags |= BLOODTEST_START_FREQ | BLOODTEST_START_NOHZ_FULL;
	EXPECT_EQ(0, try_start(open(DEVICE, O_RDONLY), request));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, exists(DEVICE) ? NOHZ_FULL : DEVICE);
}
