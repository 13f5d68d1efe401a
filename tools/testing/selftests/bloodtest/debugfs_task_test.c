// SPDX-License-Identifier: GPL-2.0
/* What the task recorder says of processes whose doings are known. */
#include "debugfs.h"

static long long figure(struct records *tasks, pid_t pid, int status, const char *name)
{
	long index = find_task(tasks, pid, status);

	if (index < 0)
		die("pid %d has no record of status %d", pid, status);
	return number_in(tasks, index, name);
}

static long long cpu_in(struct records *tasks, pid_t pid, int status)
{
	return figure(tasks, pid, status, "utime") + figure(tasks, pid, status, "stime");
}

/* Which records a process has. */
static int statuses(struct records *tasks, pid_t pid)
{
	int found = 0;

	for (int status = INSERT; status <= EXIT; status *= 2)
		found |= find_task(tasks, pid, status) >= 0 ? status : 0;
	return found;
}

static void *burn_20_ms(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	burn(20 * MS);
	return NULL;
}

static long long brief_cpu_ns;

static long run_brief_process(void)
{
	pid_t pid = spawn("brief");

	if (!pid) {
		pthread_join(start_thread(burn_20_ms, NULL), NULL);
		/* Its last thread is not the one that it is named after. */
		start_thread(burn_20_ms, NULL);
		exit_thread();
	}
	brief_cpu_ns = reap_cpu_ns(pid);
	return pid;
}

TEST_F(bloodtest, process_inside_the_window_is_not_missed)
{
	struct records tasks;
	pid_t pid;

	record_tasks();
	pid = run_around(run_brief_process);
	tasks = map_tasks();
	ASSERT_EQ(EXIT, statuses(&tasks, pid));
	EXPECT_EQ(1, count_comm(&tasks, "brief"));
	EXPECT_EQ(0, count_comm(&tasks, "worker"));
	EXPECT_WITHIN(40 * MS, cpu_in(&tasks, pid, EXIT), brief_cpu_ns);
}

TEST_F(bloodtest, statuses_are_not_mixed_up)
{
	pid_t gone, stays, leaves, comes;
	struct records tasks;
	struct reader reader;
	int tries = 0;

	record_tasks();
	gone = spawn_sleeper("gone");
	kill_and_reap(gone);
	stays = spawn_sleeper("stays");
	do {
		leaves = spawn_sleeper("leaves");
		reader = start_reader();
		kill_and_reap(leaves);
		comes = spawn_sleeper("comes");
		/* A thread's exit is not its process's. */
		pthread_join(start_thread(burn_20_ms, NULL), NULL);
	} while (!finish_reader(reader) && ++tries < TRIES);

	tasks = map_tasks();
	EXPECT_EQ(0, statuses(&tasks, gone));
	EXPECT_EQ(INSERT | PULLOUT, statuses(&tasks, stays));
	EXPECT_EQ(INSERT | PULLOUT, statuses(&tasks, getpid()));
	EXPECT_EQ(INSERT | EXIT, statuses(&tasks, leaves));
	EXPECT_EQ(PULLOUT, statuses(&tasks, comes));
}

static void *burn_and_rest(void *resting)
{
	burn(100 * MS);
	rest(resting, NULL);
	return NULL;
}

TEST_F(bloodtest, times_leave_out_no_thread)
{
	int *thread = new_cue(), *leader = new_cue();
	long long total, utime, stime, slack;
	struct records tasks;
	pid_t pid = spawn("threads");

	if (!pid) {
		pthread_join(start_thread(burn_20_ms, NULL), NULL);
		start_thread(burn_and_rest, thread);
		burn_and_rest(leader);
	}
	await_rest(thread);
	await_rest(leader);
	record_tasks();
	run();
	tasks = map_tasks();

	total = process_cpu_ns(pid);
	utime = atoll(stat_column(text("/proc/%d/stat", pid), 14)) * clock_tick();
	stime = atoll(stat_column(text("/proc/%d/stat", pid), 15)) * clock_tick();
	/* The split is an estimate from ticks, and /proc rounds it down. */
	slack = total / 10;
	for (int status = INSERT; status <= PULLOUT; status *= 2) {
		EXPECT_EQ(total, cpu_in(&tasks, pid, status));
		EXPECT_WITHIN(utime - slack, figure(&tasks, pid, status, "utime"), utime + slack);
		EXPECT_WITHIN(stime - slack, figure(&tasks, pid, status, "stime"), stime + slack);
	}
}

static int scratch;

static void *read_and_write(void *resting)
{
	char *buffer = touch_memory(256 * KIB);

	must(pread(scratch, buffer, 256 * KIB, 0));
	must(pwrite(scratch, buffer, 64 * KIB, 0));
	if (resting)
		rest(resting, NULL);
	return NULL;
}

TEST_F(bloodtest, no_threads_io_is_counted_twice_or_never)
{
	static const char * const names[] = {
		"read_bytes", "write_bytes", "cancelled_write_bytes"
	};
	int *thread = new_cue(), *leader = new_cue();
	long long expected[ARRAY_SIZE(names)];
	struct records tasks;
	struct reader reader;
	pid_t pid;

	if (!on_a_disk())
		SKIP(return, "needs ext4 or XFS as the working directory");
	scratch = scratch_file(256 * KIB);
	pid = spawn("io");
	if (!pid) {
		int doomed = must(open(".", O_TMPFILE | O_RDWR, 0600));
		pid_t child = spawn("child");

		/* A reaped child, a dead thread, a live one and the leader. */
		if (!child)
			_exit(!!read_and_write(NULL));
		reap(child);
		pthread_join(start_thread(read_and_write, NULL), NULL);
		start_thread(read_and_write, thread);
		must(write(doomed, touch_memory(128 * KIB), 128 * KIB));
		close(doomed);
		read_and_write(leader);
	}
	await_rest(thread);
	await_rest(leader);
	for (int i = 0; i < ARRAY_SIZE(names); i++)
		expected[i] = read_key(text("/proc/%d/io", pid), text("%s:", names[i]));
	ASSERT_GE(expected[0], 4 * 256 * KIB);
	ASSERT_GE(expected[1], 4 * 64 * KIB + 128 * KIB);
	ASSERT_GE(expected[2], 128 * KIB);

	record_tasks();
	reader = start_reader();
	kill_and_reap(pid);
	finish_reader(reader);
	tasks = map_tasks();
	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		EXPECT_EQ(expected[i], figure(&tasks, pid, INSERT, names[i]));
		EXPECT_EQ(expected[i], figure(&tasks, pid, EXIT, names[i]));
	}
}

TEST_F(bloodtest, no_drop_goes_uncounted)
{
	long long forks, processes;
	struct records tasks;
	int tries = 0;

	spawn_crowd(600, LIGHT_PROCESS);
	set(TASK "on", 1);
	do {
		forks = count_forks();
		processes = count_processes();
		run();
	} while ((count_processes() != processes || count_forks() != forks) && ++tries < TRIES);

	tasks = map_tasks();
	EXPECT_EQ((1000 + tasks.per_page - 1) / tasks.per_page * tasks.per_page, tasks.number);
	EXPECT_EQ(2 * processes, tasks.number + tasks.drop);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, TASK);
}
