// SPDX-License-Identifier: GPL-2.0
/* What the perf recorder says of CPUs whose doings are known. */
#include <linux/perf_event.h>

#include "debugfs.h"

static void *spin_under_another_name(void *spinning)
{
	prctl(PR_SET_NAME, "worker");
	give(spinning, 1);
	spin_forever();
	return NULL;
}

static int count_lines(const char *lines, const char *start)
{
	int count = 0;

	for (start = text("\n%s", start); (lines = strstr(lines, start)); lines++)
		count++;
	return count;
}

TEST_F(bloodtest, spinner_is_not_missed_or_misnamed)
{
	unsigned long code = strtoul(stat_column("/proc/self/stat", 26), NULL, 10);
	unsigned long code_end = strtoul(stat_column("/proc/self/stat", 27), NULL, 10);
	int *spinning = new_cue(), cpu = last_online_cpu(), in_program = 0;
	struct records samples;

	if (!spawn("leader")) {
		pin(cpu);
		write_file("/proc/self/oom_score_adj", "321");
		start_thread(spin_under_another_name, spinning);
		sleep_forever();
	}
	await(spinning);
	set(PERF "on", 1);
	run();

	samples = map_samples(cpu);
	for (long i = 0; i < samples.number; i++) {
		unsigned long pc = number_in(&samples, i, "pc");

		in_program += pc >= code && pc < code_end;
	}
	ASSERT_LT(20, samples.number);
	EXPECT_EQ(0, count_comm(&samples, "worker"));
	EXPECT_WITHIN(samples.number / 2 + 1, in_program, samples.number);
	EXPECT_WITHIN(samples.number / 2 + 1,
		      count_lines(read_file(PERF "str"), "u leader\t\t321\t[0x"), samples.number);
}

TEST_F(bloodtest, idle_samples_are_not_dropped)
{
	int cpu = last_online_cpu();
	struct records samples;

	pin(0);
	set(PERF "on", 1);
	run();
	samples = map_samples(cpu);
	ASSERT_LT(20, samples.number);
	EXPECT_WITHIN(samples.number / 2 + 1, count_comm(&samples, text("swapper/%d", cpu)),
		      samples.number);
}

TEST_F(bloodtest, kernel_symbol_is_not_wrong)
{
	unsigned long long start, offset, size, pc;
	int cpu = last_online_cpu(), count = 0;
	char *line, *symbol;

	load_module("bloodtest_spin_a", text("cpu=%d", cpu));
	symbol = strstr(read_file("/proc/kallsyms"), " spin_in_a\t");
	ASSERT_NE(NULL, symbol);
	while (symbol[-1] != '\n')
		symbol--;
	start = strtoull(symbol, NULL, 16);
	set(PERF "on", 1);
	run();

	for (line = strtok(read_file(PERF "str"), "\n"); line; line = strtok(NULL, "\n")) {
		if (sscanf(line, "k spin_a\t\t0\tspin_in_a+%llx/%llx [bloodtest_spin_a][%llx]",
			   &offset, &size, &pc) != 3)
			continue;
		EXPECT_EQ(start + offset, pc);
		EXPECT_LT(offset, size);
		count++;
	}
	EXPECT_LT(map_samples(cpu).number / 2, count);
}

#define FAULTS 1000

static int *go, *done;

static void *fault_on_cue(void *resting)
{
	pin(last_online_cpu());
	/* Whatever faults the first time does so now. */
	touch_memory(1);
	give(new_cue(), 1);
	rest(resting, go);
	touch_memory(FAULTS * getpagesize());
	rest(done, NULL);
	return NULL;
}

/* perf's own count of the faults on the last CPU */
static int counter;

static long long read_counter(void)
{
	long long count;

	must(read(counter, &count, sizeof(count)));
	return count;
}

/* Returns how many faults a process had in a run. @all is for all tasks on its CPU. */
static long long run_faults(long long *all)
{
	for (int i = 0; i < TRIES; i++) {
		int *resting = new_cue();
		struct reader reader;
		long long faults;
		pid_t pid;

		go = new_cue();
		done = new_cue();
		pid = spawn("faulter");
		if (!pid)
			fault_on_cue(resting);
		await_rest(resting);
		faults = -atoll(stat_column(task_file(pid, "stat"), 10));
		*all = -read_counter();
		reader = start_reader();
		give(go, 1);
		await_rest(done);
		if (!finish_reader(reader))
			continue;
		*all += read_counter();
		return faults + atoll(stat_column(task_file(pid, "stat"), 10));
	}
	die("the faults never fitted into a window");
}

TEST_F(bloodtest, no_event_goes_uncounted)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS_MIN,
	};
	int cpu = last_online_cpu();
	long long faults, all_faults;
	struct records samples;

	if (!cpu)
		SKIP(return, "needs two CPUs");
	pin(0);
	set(PERF "perf_type", PERF_TYPE_SOFTWARE);
	set(PERF "perf_config", PERF_COUNT_SW_PAGE_FAULTS_MIN);
	set_period(1);
	set(PERF "on", 1);

	counter = must(syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0));
	faults = run_faults(&all_faults);
	samples = map_samples(cpu);
	EXPECT_EQ((210 + samples.per_page - 1) / samples.per_page * samples.per_page,
		  samples.number);
	/* /proc also counts a fault that the kernel takes for a futex; perf does not. */
	EXPECT_WITHIN(faults - 1, samples.number + samples.drop, all_faults);

	set(PERF "rec_max", 10 * FAULTS);
	faults = run_faults(&all_faults);
	samples = map_samples(cpu);
	EXPECT_WITHIN(faults - 1, count_comm(&samples, "faulter"), faults);
	EXPECT_EQ(0, samples.drop);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, PERF);
}
