// SPDX-License-Identifier: GPL-2.0
/* The debugfs file "test": its table, and when and for whom it runs. */
#include <regex.h>

#include "debugfs.h"

/* Which column of /proc/stat each column of the table is. */
static const int columns[] = {
	STAT_USER, STAT_NICE, STAT_SYSTEM, STAT_SOFTIRQ, STAT_IRQ, STAT_IDLE, STAT_IOWAIT,
	STAT_STEAL, STAT_GUEST, STAT_GUEST_NICE,
};

/* Returns the sum, in which guest time is counted once. */
static long long parse_line(const char *table, int cpu, long long ns[STAT_COLUMNS])
{
	char *at = strstr(table, text("cpu%d ", cpu));
	long long sum = 0;

	if (!at)
		die("no cpu%d in\n%s", cpu, table);
	at = strchr(at, ' ');
	for (int i = 0; i < ARRAY_SIZE(columns); i++) {
		ns[columns[i]] = strtoull(at, &at, 10);
		sum += ns[columns[i]];
	}
	return sum - ns[STAT_GUEST] - ns[STAT_GUEST_NICE];
}

static void expect_table(struct __test_metadata *_metadata, const char *table)
{
	char *pattern = "^";
	regex_t regex;

	/* The eleventh column is forceidle, of CONFIG_SCHED_CORE. */
	for (int cpu = 0; cpu < possible_cpus(); cpu++)
		pattern = text("%scpu%d( [0-9]{1,12}){10,11}\n", pattern, cpu);
	ASSERT_EQ(0, regcomp(&regex, text("%s$", pattern), REG_EXTENDED | REG_NOSUB));
	EXPECT_EQ(0, regexec(&regex, table, 0, NULL, 0))
		TH_LOG("%s", table);
}

TEST_F(bloodtest, no_cpu_gains_or_loses_time)
{
	long long ns[STAT_COLUMNS], worst;
	int tries = 0;

	watch_for_stalls();
	do {
		char *table = run();

		expect_table(_metadata, table);
		worst = 0;
		for (int cpu = 0; cpu < possible_cpus(); cpu++) {
			long long off = parse_line(table, cpu, ns) - cpu_is_online(cpu) * SECOND;

			if (llabs(off) > worst)
				worst = llabs(off);
		}
	} while (worst > 50 * MS && repeat_for_stall(worst - 50 * MS, &tries));
	EXPECT_WITHIN(0, worst, 50 * MS);
}

/* No column exceeds what /proc/stat saw over a longer time, and @leader has the most. */
static void expect_leader(struct __test_metadata *_metadata, int cpu, int leader)
{
	long long before[STAT_COLUMNS], after[STAT_COLUMNS], ns[STAT_COLUMNS], sum;
	int tries = 0;

	take_stalled_ns();
	do {
		read_proc_stat(cpu, before);
		sum = parse_line(run(), cpu, ns);
		read_proc_stat(cpu, after);
	} while (ns[leader] <= sum / 2 && repeat_for_stall(200 * MS, &tries));

	EXPECT_WITHIN(sum / 2 + 1, ns[leader], sum);
	for (int i = 0; i < STAT_COLUMNS; i++)
		EXPECT_WITHIN(0, ns[i], after[i] - before[i] + clock_tick());
}

TEST_F(bloodtest, columns_are_not_mixed_up)
{
	int cpu = last_online_cpu();
	pid_t pid;

	watch_for_stalls();
	pin(0);
	expect_leader(_metadata, cpu, STAT_IDLE);

	pid = spawn_spinner("spinner", cpu);
	expect_leader(_metadata, cpu, STAT_USER);
	must(setpriority(PRIO_PROCESS, pid, 5));
	expect_leader(_metadata, cpu, STAT_NICE);
	kill_and_reap(pid);

	load_module("bloodtest_spin_a", text("cpu=%d", cpu));
	expect_leader(_metadata, cpu, STAT_SYSTEM);
	ASSERT_EQ(0, unload_module("bloodtest_spin_a"));

	shut_gate("iowait=1");
	pid = spawn("waiter");
	if (!pid) {
		pin(cpu);
		_exit(close(open_file(GATE, O_RDONLY)));
	}
	wait_for_state(pid, 'D');
	expect_leader(_metadata, cpu, STAT_IOWAIT);
}

TEST_F(bloodtest, small_reads_do_not_repeat_the_run)
{
	char table[64 * KIB] = "", again[sizeof(table)] = "", *tasks;
	size_t size = 1;
	int fd;

	record_tasks();
	fd = open_file(DEBUGFS "test", O_RDONLY);
	EXPECT_EQ(0, read_number(TASK "number"));
	ASSERT_EQ(1, read(fd, table, 1));
	tasks = read_file(TASK "str");
	ASSERT_STRNE("", tasks);

	/* Another run would list it. */
	spawn_sleeper("latecomer");
	while (must(read(fd, table + size, 1)))
		size++;
	expect_table(_metadata, table);
	must(lseek(fd, 0, SEEK_SET));
	must(read(fd, again, sizeof(again) - 1));
	EXPECT_STREQ(table, again);
	EXPECT_EQ(0, strcmp(tasks, read_file(TASK "str")));
}

TEST_F(bloodtest, readers_do_not_share_a_run)
{
	long long began = now();
	struct reader readers[3];

	for (int i = 0; i < ARRAY_SIZE(readers); i++)
		readers[i] = start_reader();
	for (int i = 0; i < ARRAY_SIZE(readers); i++) {
		finish_reader(readers[i]);
		expect_table(_metadata, readers[i].table);
		if (i)
			EXPECT_STRNE(readers[i - 1].table, readers[i].table);
	}
	EXPECT_GE(now() - began, ARRAY_SIZE(readers) * SECOND);
}

TEST_F(bloodtest, signal_is_not_ignored)
{
	int tries = 0;
	bool at_once;

	record_tasks();
	set(PERF "on", 1);
	run();
	watch_for_stalls();
	do {
		char *tasks = read_file(TASK "str");
		long long began = now();
		struct reader running = start_reader(), waiting = start_reader();
		int statuses[2];

		must(kill(waiting.pid, SIGINT));
		statuses[0] = reap(waiting.pid);
		must(kill(running.pid, SIGINT));
		statuses[1] = reap(running.pid);

		at_once = now() - began < SECOND;
		if (at_once) {
			EXPECT_EQ(W_EXITCODE(EINTR, 0), statuses[0]);
			EXPECT_EQ(W_EXITCODE(EINTR, 0), statuses[1]);
			EXPECT_EQ(0, strcmp(tasks, read_file(TASK "str")));
		}
	} while (!at_once && repeat_for_stall(200 * MS, &tries));
	EXPECT_TRUE(at_once);
}

TEST_F(bloodtest, killed_runs_leave_nothing_behind)
{
	long long before;

	record_tasks();
	set(PERF "rec_max", 200000 / possible_cpus());
	set(PERF "on", 1);
	before = read_key("/proc/meminfo", "MemAvailable:");
	/* Each has megabytes of buffers, and there are more than may run at once. */
	for (int i = 0; i < 16; i++)
		kill_and_reap(start_reader().pid);
	wait_until(before - read_key("/proc/meminfo", "MemAvailable:") < 48 * KIB);
	expect_table(_metadata, run());
}

static long turn_off_and_resize(void)
{
	set(TASK "on", 0);
	set(PERF "on", 0);
	set(TASK "rec_max", 1);
	set(PERF "rec_max", 1);
	return 0;
}

TEST_F(bloodtest, settings_do_not_wait_for_a_run)
{
	record_tasks();
	set(PERF "on", 1);
	run_around(turn_off_and_resize);
	EXPECT_FALSE(exists(TASK "str"));
	EXPECT_FALSE(exists(PERF "str"));
}

static long toggle_cpu(void)
{
	int cpu = last_online_cpu();

	set(cpu_switch(cpu), 0);
	set(cpu_switch(cpu), 1);
	return 0;
}

TEST_F(bloodtest, offline_cpu_does_not_fail_the_run)
{
	long long ns[STAT_COLUMNS], began;
	int cpu = last_online_cpu();
	char *table;

	if (!cpu)
		SKIP(return, "needs two CPUs");
	set(PERF "on", 1);
	set(cpu_switch(cpu), 0);
	table = run();
	expect_table(_metadata, table);
	EXPECT_EQ(0, parse_line(table, cpu, ns));
	EXPECT_EQ(0, map_samples(cpu).number);
	EXPECT_LT(0, map_samples(0).number);
	EXPECT_NE(NULL, strstr(read_file(PERF "str"), text("cpu%d\n\n", cpu)));

	/* It comes up in one run, and goes down in another. */
	for (int online = 1; online >= 0; online--) {
		struct reader reader;

		began = now();
		reader = start_reader();
		set(cpu_switch(cpu), online);
		finish_reader(reader);
		expect_table(_metadata, reader.table);
		EXPECT_WITHIN(0, parse_line(reader.table, cpu, ns), (now() - began) * 11 / 10);
	}

	set(cpu_switch(cpu), 1);
	run_around(toggle_cpu);
	EXPECT_LT(0, map_samples(0).number);
	spawn_spinner("spinner", cpu);
	run();
	EXPECT_LT(0, map_samples(cpu).number);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, PERF);
}
