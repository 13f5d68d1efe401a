// SPDX-License-Identifier: GPL-2.0
/* The stream "cpus" against /proc/stat, CPUs that come and go, and those left alone. */
#include "device.h"

#define LOCKUP		"/sys/module/bloodtest_lockup/parameters/locked"
#define MAX_STACK	"/proc/sys/kernel/perf_event_max_stack"

static const char * const times[STAT_COLUMNS] = {
	"user_ns", "nice_ns", "system_ns", "idle_ns", "iowait_ns", "irq_ns", "softirq_ns",
	"steal_ns", "guest_ns", "guest_nice_ns",
};

static struct record cpu_of(struct bloodtest_header *result, int cpu)
{
	return only(result, "cpus", "cpu", cpu);
}

/* Each time lies between what /proc/stat saw just inside the window and just outside. */
static struct record expect_as_proc(struct __test_metadata *_metadata, int cpu)
{
	long long stat[4][STAT_COLUMNS];
	struct record record;
	int fd;

	read_proc_stat(cpu, stat[0]);
	fd = start();
	read_proc_stat(cpu, stat[1]);
	sleep_for(400 * MS);
	read_proc_stat(cpu, stat[2]);
	record = cpu_of(finish(fd), cpu);
	read_proc_stat(cpu, stat[3]);

	for (int i = 0; i < STAT_COLUMNS; i++)
		EXPECT_WITHIN(stat[2][i] - stat[1][i] - clock_tick(), get(record, times[i]),
			      stat[3][i] - stat[0][i] + clock_tick());
	EXPECT_EQ(BLOODTEST_CPU_ONLINE, get(record, "flags") & ~BLOODTEST_CPU_NOHZ_FULL);
	EXPECT_WITHIN(400 * MS, get(record, "online_ns"), window_ns(record.result) * 11 / 10);
	EXPECT_EQ(get(record, "online_ns"),
		  get(record, "busy_ns") + get(record, "idle_ns") + get(record, "iowait_ns"));
	EXPECT_WITHIN(0, get(record, "interrupt_ns"),
		      get(record, "irq_ns") + get(record, "softirq_ns") + 2 * clock_tick());
	return record;
}

TEST_F(bloodtest, no_time_differs_from_proc)
{
	int cpu = last_online_cpu();
	struct record record;
	pid_t pid;

	pin(0);
	record = expect_as_proc(_metadata, cpu);
	EXPECT_LT(get(record, "busy_ns"), get(record, "idle_ns"));
	EXPECT_EQ(possible_cpus(), record.stream->count);
	for_each_record(each, record.result, "cpus")
		EXPECT_EQ(each.index, get(each, "cpu"));

	pid = spawn_spinner("spinner", cpu);
	EXPECT_EQ(0, get(expect_as_proc(_metadata, cpu), "idle_ns"));
	must(setpriority(PRIO_PROCESS, pid, 5));
	EXPECT_LT(0, get(expect_as_proc(_metadata, cpu), "nice_ns"));
	kill_and_reap(pid);

	shut_gate("iowait=1");
	pid = spawn("waiter");
	if (!pid) {
		pin(cpu);
		_exit(close(open_file(GATE, O_RDONLY)));
	}
	wait_for_state(pid, 'D');
	record = expect_as_proc(_metadata, cpu);
	EXPECT_LT(get(record, "busy_ns"), get(record, "iowait_ns"));
}

TEST_F(bloodtest, offline_cpu_is_neither_idle_nor_busy)
{
	struct bloodtest_header *result;
	int cpu = last_online_cpu(), fd;

	if (!cpu)
		SKIP(return, "needs two CPUs");
	set(cpu_switch(cpu), 0);
	fd = start_with(profiling(100));
	sleep_for(100 * MS);
	result = finish(fd);
	EXPECT_EQ(0, get(cpu_of(result, cpu), "flags") & ~BLOODTEST_CPU_NOHZ_FULL);
	EXPECT_EQ(0, get(cpu_of(result, cpu), "online_ns"));
	EXPECT_EQ(0, get(cpu_of(result, cpu), "busy_ns"));
	for (int i = 0; i < STAT_COLUMNS; i++)
		EXPECT_EQ(0, get(cpu_of(result, cpu), times[i]));
	EXPECT_EQ(ENODEV, get(only(result, "sampling", "cpu", cpu), "error"));
	EXPECT_EQ(0, get(only(result, "sampling", "cpu", 0), "error"));
}

/* Takes an idle CPU through the states in @steps, a third of a second in each. */
static void expect_partial(struct __test_metadata *_metadata, int cpu, const char *steps)
{
	long long sure[2] = {}, online;
	struct record record;
	int fd;

	set(cpu_switch(cpu), *steps == '1');
	fd = start_with(profiling(100));
	for (const char *step = steps; *step; step++) {
		set(cpu_switch(cpu), *step == '1');
		sleep_for(SECOND / 3);
		sure[*step == '1'] += SECOND / 3;
	}
	record = cpu_of(finish(fd), cpu);

	online = get(record, "online_ns");
	EXPECT_EQ(BLOODTEST_CPU_PARTIAL | (cpu_is_online(cpu) ? BLOODTEST_CPU_ONLINE : 0),
		  get(record, "flags") & ~BLOODTEST_CPU_NOHZ_FULL);
	EXPECT_WITHIN(sure[1], online, window_ns(record.result) - sure[0]);
	EXPECT_WITHIN(0, get(record, "busy_ns"), online - sure[1] / 2);
	EXPECT_EQ(online,
		  get(record, "busy_ns") + get(record, "idle_ns") + get(record, "iowait_ns"));
	EXPECT_FALSE(get(cpu_of(record.result, 0), "flags") & BLOODTEST_CPU_PARTIAL);
}

TEST_F(bloodtest, hotplug_in_the_window_does_not_go_unnoticed)
{
	int cpu = last_online_cpu();

	if (!cpu)
		SKIP(return, "needs two CPUs");
	pin(0);
	expect_partial(_metadata, cpu, "10");
	expect_partial(_metadata, cpu, "01");
	expect_partial(_metadata, cpu, "101");
	expect_partial(_metadata, cpu, "010");
}

static long long timer_interrupts(int cpu)
{
	char *at = strstr(read_file("/proc/interrupts"), "LOC:");
	long long count = 0;

	if (!at)
		return -1;
	at += 4;
	for (int i = 0; i <= cpu; i++)
		count = cpu_is_online(i) ? strtoll(at, &at, 10) : 0;
	return count;
}

TEST_F(bloodtest, sampling_does_not_outlast_its_limit)
{
	struct bloodtest_start request = profiling(1000);
	long long started, before, last = 0;
	struct record sample, sampling;
	int fd;

	pin(0);
	request.sample_ns = 200 * MS;
	fd = start_with(request);
	started = now();
	burn(SECOND);
	/* Its timers have stopped too, so an idle CPU is woken no more. */
	before = timer_interrupts(0);
	sleep_for(300 * MS);
	EXPECT_WITHIN(0, timer_interrupts(0) - before, 150);

	sampling = only(finish(fd), "sampling", "cpu", 0);
	sample = (struct record){ sampling.result, find_stream(sampling.result, "samples", 0), 0 };
	ASSERT_NE(NULL, sample.stream);
	for (; sample.index < sample.stream->count; sample.index++)
		last = get(sample, "time_ns");
	EXPECT_WITHIN(sampling.result->start_ns, last, started + SECOND / 2);
	EXPECT_WITHIN(190 * MS, get(sampling, "enabled_ns"), SECOND);
}

static struct bloodtest_start sampling_and_counting(void)
{
	struct bloodtest_start request = profiling(100);

	request.counters = request.sample_event;
	request.nr_counters = 1;
	return request;
}

static void expect_no_answer(struct __test_metadata *_metadata, struct bloodtest_header *result,
			     int cpu)
{
	static const char * const streams[] = { "sampling", "counters" };

	for (int i = 0; i < ARRAY_SIZE(streams); i++) {
		EXPECT_EQ(ETIMEDOUT, get(only(result, streams[i], "cpu", cpu), "error"));
		EXPECT_EQ(110, get(only(result, streams[i], "cpu", cpu), "generic_error"));
		EXPECT_EQ(0, get(only(result, streams[i], "cpu", 0), "error"));
	}
}

TEST_F(bloodtest, locked_up_cpu_does_not_hold_up_a_checkup)
{
	struct bloodtest_header *before, *during;
	int cpu = last_online_cpu(), fd, closed;
	bool still_locked;

	if (!cpu)
		SKIP(return, "needs two CPUs");
	pin(0);
	load_module("bloodtest_lockup", text("cpu=%d", cpu));
	/*
	 * Nothing else must wait for that CPU: neither a read of our own code, nor
	 * the worker that frees the module's init memory after a grace period.
	 */
	must(mlockall(MCL_CURRENT));
	sleep_for(2 * SECOND);
	fd = start_with(sampling_and_counting());
	closed = start_with(sampling_and_counting());
	write_file(LOCKUP, "1");
	/* The CPU's last answer stands for 10 ms. */
	sleep_for(20 * MS);

	before = finish(fd);
	close(closed);
	during = finish(start_with(sampling_and_counting()));
	still_locked = read_number(LOCKUP);
	write_file(LOCKUP, "0");

	ASSERT_TRUE(still_locked);
	expect_no_answer(_metadata, before, cpu);
	expect_no_answer(_metadata, during, cpu);
	/* This cannot be written while any event that takes stacks is left. */
	wait_until(!try_write(MAX_STACK, read_file(MAX_STACK)));
}

TEST_F(bloodtest, injected_idle_time_is_not_counted_twice)
{
	int cpu = last_online_cpu(), fd;
	struct bloodtest_header *result;
	long long injected = 0;

	pin(0);
	load_module("bloodtest_idle", text("cpu=%d", cpu));
	fd = start_with(profiling(200));
	sleep_for(500 * MS);
	result = finish(fd);
	for_each_record(thread, result, "threads")
		if (!strcmp(get_text(thread, "comm"), "idle_inject/t"))
			injected = get(thread, "cpu_ns");

	ASSERT_LT(100 * MS, injected);
	EXPECT_WITHIN(injected * 9 / 10, get(cpu_of(result, cpu), "busy_ns"),
		      get(cpu_of(result, cpu), "online_ns"));
}

TEST_F(bloodtest, event_that_never_overflows_does_not_outlast_its_limit)
{
	struct bloodtest_start request = profiling(1);
	int fd;

	request.flags = 0;
	request.sample_period = 3600 * SECOND;
	request.sample_ns = 100 * MS;
	fd = start_with(request);
	sleep_for(2 * SECOND);
	EXPECT_WITHIN(100 * MS, get(first_record(finish(fd), "sampling"), "enabled_ns"), SECOND);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, DEVICE);
}
