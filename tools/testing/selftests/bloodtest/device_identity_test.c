// SPDX-License-Identifier: GPL-2.0
/* Tasks that a pid does not name plainly: each must be counted, and only once. */
#include "device.h"

#define BORN	BLOODTEST_TASK_BORN
#define EXITED	BLOODTEST_TASK_EXITED
#define ZOMBIE	BLOODTEST_TASK_ZOMBIE

/* CPU time from before a window, which it would be the worst error to charge. */
#define HISTORY	(200 * MS)
#define WORK	(20 * MS)

static int *resting, *go, *done;

static void new_cues(void)
{
	resting = new_cue();
	go = new_cue();
	done = new_cue();
}

TEST_F(bloodtest, pid_without_a_task_does_not_end_the_walk)
{
	struct bloodtest_header *result;
	pid_t leader;

	new_cues();
	leader = spawn("leader");
	if (!leader) {
		must(setsid());
		if (!spawn("member"))
			rest(resting, NULL);
		_exit(0);
	}
	reap(leader);
	await_rest(resting);
	ASSERT_EQ(leader, getsid(*resting));

	result = finish(start());
	EXPECT_EQ(0, count_where(result, "processes", "pid", leader));
	EXPECT_EQ(0, life_of(process_of(result, *resting)));
	EXPECT_EQ(0, count_where(result, "threads", "tid", *resting));
}

TEST_F(bloodtest, reused_pid_inherits_nothing)
{
	long long old_cpu_ns, cpu_ns[3], starts[3] = {};
	struct bloodtest_header *result;
	int fd, seen = 0;
	pid_t pid;

	new_cues();
	pid = spawn("0");
	if (!pid) {
		burn(HISTORY);
		rest(resting, NULL);
	}
	await_rest(resting);
	old_cpu_ns = cpu_ns_of(pid);

	/* One is there at the start, one at neither end, and one at the end. */
	fd = start();
	must(kill(pid, SIGKILL));
	cpu_ns[0] = reap_cpu_ns(pid) - old_cpu_ns;
	if (!spawn_as("1", pid)) {
		burn(WORK);
		_exit(0);
	}
	cpu_ns[1] = reap_cpu_ns(pid);
	if (!spawn_as("2", pid)) {
		burn(2 * WORK);
		rest(done, NULL);
	}
	cpu_ns[2] = cpu_ns_of(await_rest(done));
	result = finish(fd);

	ASSERT_EQ(3, count_where(result, "processes", "pid", pid));
	for_each_record(process, result, "processes")
		if (get(process, "pid") == pid)
			starts[atoi(get_text(process, "comm"))] = get(process, "start_ns");
	for (int i = 0; i < 3; i++) {
		struct record thread = only(result, "threads", "process_start_ns", starts[i]);

		EXPECT_EQ(i, atoi(get_text(thread, "comm")));
		EXPECT_EQ((i > 0 ? BORN : 0) | (i < 2 ? EXITED : 0), life_of(thread));
		EXPECT_WITHIN(i * WORK, get(thread, "cpu_ns"), cpu_ns[i]);
		seen += get(thread, "tid") == pid;
	}
	EXPECT_EQ(3, seen);
}

TEST_F(bloodtest, pid_wrap_loses_no_process)
{
	struct bloodtest_header *result;
	int fd, threads = 0;
	pid_t survivor;

	/* Pids start again at 300, so these go round twice. */
	set("/proc/sys/kernel/pid_max", 800 + count_processes());
	prctl(PR_SET_NAME, "wrapping");
	fd = start();
	run_light_tasks(1500, LIGHT_PROCESS);
	survivor = spawn_sleeper("survivor");
	result = finish(fd);

	EXPECT_EQ(1501, count_where(result, "processes", "ppid", getpid()));
	EXPECT_LT(1, count_where(result, "processes", "pid", survivor));
	for_each_record(thread, result, "threads")
		threads += life_of(thread) == (BORN | EXITED) &&
			   !strcmp(get_text(thread, "comm"), "wrapping");
	EXPECT_EQ(1500, threads);
}

TEST_F(bloodtest, exec_does_not_make_two_processes)
{
	struct bloodtest_header *result;
	long long before;
	pid_t pid;
	int fd;

	new_cues();
	pid = spawn("wrapper");
	if (!pid) {
		burn(HISTORY);
		rest(resting, go);
		burn(WORK);
		exec_and_burn(20);
	}
	before = cpu_ns_of(await_rest(resting));
	fd = start();
	give(go, 1);
	wait_for_stop(pid);
	result = finish(fd);

	EXPECT_STREQ("after_exec", get_text(process_of(result, pid), "comm"));
	EXPECT_STREQ("after_exec", get_text(thread_of(result, pid), "comm"));
	EXPECT_EQ(BLOODTEST_TASK_EXECED, life_of(thread_of(result, pid)));
	EXPECT_EQ('T', get(thread_of(result, pid), "state"));
	EXPECT_EQ(cpu_ns_of(pid) - before, get(thread_of(result, pid), "cpu_ns"));
}

struct usurper {
	long long leader_history, thread_history;
	bool newborn, exits;
};

static void *usurp(void *argument)
{
	struct usurper *usurper = argument;

	burn(usurper->thread_history);
	if (!usurper->newborn)
		rest(done, go);
	burn(WORK);
	exec_and_burn(20);
	return NULL;
}

/* The thread that calls exec takes the leader's pid and start time, but not its figures. */
static void expect_usurper(struct __test_metadata *_metadata, struct usurper usurper)
{
	struct bloodtest_header *result;
	long long before, after;
	struct record process;
	pid_t pid;
	int fd;

	new_cues();
	pid = spawn("old");
	if (!pid) {
		burn(usurper.leader_history);
		if (!usurper.newborn)
			start_thread(usurp, &usurper);
		rest(resting, usurper.newborn ? go : NULL);
		start_thread(usurp, &usurper);
		sleep_forever();
	}
	await_rest(resting);
	if (!usurper.newborn)
		await_rest(done);
	before = process_cpu_ns(pid);

	fd = start();
	give(go, 1);
	wait_for_stop(pid);
	after = process_cpu_ns(pid);
	if (usurper.exits) {
		must(kill(pid, SIGKILL));
		after = reap_cpu_ns(pid);
	}
	result = finish(fd);

	process = process_of(result, pid);
	EXPECT_STREQ("after_exec", get_text(process, "comm"));
	EXPECT_EQ(usurper.exits ? EXITED : 0, life_of(process));
	EXPECT_WITHIN(2 * WORK, total_of(result, pid, "cpu_ns"), after - before);
	/* The old leader, and the usurper under each tid. */
	EXPECT_EQ(3, count_where(result, "threads", "process_start_ns", get(process, "start_ns")));
	EXPECT_EQ(0, get(first_record(result, "walks"), "no_baseline"));
}

TEST_F(bloodtest, exec_by_an_old_thread_charges_no_history)
{
	expect_usurper(_metadata, (struct usurper){ .thread_history = HISTORY });
	expect_usurper(_metadata, (struct usurper){ .thread_history = HISTORY, .exits = true });
}

TEST_F(bloodtest, exec_by_a_thread_does_not_take_the_leaders_baseline)
{
	expect_usurper(_metadata, (struct usurper){ .leader_history = HISTORY });
}

TEST_F(bloodtest, exec_by_a_newborn_thread_loses_no_time)
{
	struct usurper newborn = { .leader_history = HISTORY, .newborn = true };

	expect_usurper(_metadata, newborn);
	newborn.exits = true;
	expect_usurper(_metadata, newborn);
}

static void *outlive_leader(void *unused)
{
	touch_memory(16 * MIB);
	rest(resting, go);
	burn(WORK);
	rest(done, NULL);
	return NULL;
}

TEST_F(bloodtest, zombie_leader_does_not_hide_its_threads)
{
	struct bloodtest_header *results[2];
	int early = start(), late;
	pid_t pid, tid;

	new_cues();
	pid = spawn("headless");
	if (!pid) {
		start_thread(outlive_leader, NULL);
		exit_thread();
	}
	tid = await_rest(resting);
	wait_until(state_of(pid) == 'Z');
	late = start();
	give(go, 1);
	await_rest(done);
	results[0] = finish(early);
	results[1] = finish(late);

	/* The leader exited in the one window, and before the other. */
	for (int i = 0; i < 2; i++) {
		struct record process = process_of(results[i], pid);

		EXPECT_EQ(i ? 0 : BORN, get(process, "flags"));
		EXPECT_EQ(1, get(process, "nr_threads"));
		EXPECT_WITHIN(15 * MIB, get(process, "rss_bytes"), 32 * MIB);
		EXPECT_WITHIN(WORK, get(thread_of(results[i], tid), "cpu_ns"), cpu_ns_of(tid));
		EXPECT_EQ(!i, count_where(results[i], "threads", "tid", pid));
	}
}

TEST_F(bloodtest, unreaped_zombie_is_not_counted_twice)
{
	struct bloodtest_header *result;
	int fd = start();
	pid_t pid = spawn("zombie");

	if (!pid) {
		burn(WORK);
		_exit(5);
	}
	wait_for_zombie(pid);
	result = finish(fd);
	EXPECT_EQ(BORN | EXITED | ZOMBIE, life_of(process_of(result, pid)));
	EXPECT_EQ(W_EXITCODE(5, 0), get(process_of(result, pid), "exit_code"));
	EXPECT_EQ(0, get(process_of(result, pid), "nr_threads"));
	EXPECT_WITHIN(WORK, get(thread_of(result, pid), "cpu_ns"), cpu_ns_of(pid));

	/* In later windows it does nothing: neither by staying, nor by being reaped. */
	result = finish(start());
	EXPECT_EQ(ZOMBIE, life_of(process_of(result, pid)));
	EXPECT_EQ(W_EXITCODE(5, 0), get(process_of(result, pid), "exit_code"));
	EXPECT_EQ(0, count_where(result, "threads", "tid", pid));
	fd = start();
	reap(pid);
	result = finish(fd);
	EXPECT_EQ(0, count_where(result, "processes", "pid", pid));
	EXPECT_EQ(0, count_where(result, "threads", "tid", pid));
}

static void *exit_through_gate(void *unused)
{
	must(unshare(CLONE_FILES));
	open_file(GATE, O_RDONLY);
	give(resting, gettid());
	exit_thread();
	return NULL;
}

TEST_F(bloodtest, teardown_after_the_last_thread_is_not_lost)
{
	struct bloodtest_header *result;
	long long cpu_ns;
	pid_t pid, tid;
	int fd;

	new_cues();
	shut_gate("burn_ms=50");
	fd = start();
	pid = spawn("teardown");
	if (!pid) {
		start_thread(exit_through_gate, NULL);
		await(go);
		exit_thread();
	}
	/* The thread begins its exit first, so the leader counts as the last. */
	tid = await(resting);
	wait_for_state(tid, 'D');
	give(go, 1);
	wait_until(state_of(pid) == 'Z');
	open_gate();
	cpu_ns = reap_cpu_ns(pid);
	result = finish(fd);

	EXPECT_EQ(BORN | EXITED, life_of(process_of(result, pid)));
	EXPECT_EQ(2, count_where(result, "threads", "pid", pid));
	EXPECT_WITHIN(50 * MS, get(thread_of(result, tid), "cpu_ns"), cpu_ns);
	EXPECT_WITHIN(50 * MS, total_of(result, pid, "cpu_ns"), cpu_ns);
}

TEST_F(bloodtest, exit_across_an_edge_is_neither_lost_nor_doubled)
{
	struct bloodtest_header *result;
	long long first;
	pid_t pid;
	int fd;

	new_cues();
	shut_gate("burn_ms=50");
	fd = start();
	pid = spawn("slow_exit");
	if (!pid) {
		burn(HISTORY);
		exit_through_gate(NULL);
	}
	wait_for_state(await(resting), 'D');
	result = finish(fd);
	first = cpu_ns_of(pid);
	EXPECT_EQ(BORN, life_of(thread_of(result, pid)));
	EXPECT_EQ('D', get(thread_of(result, pid), "state"));
	EXPECT_EQ(first, get(thread_of(result, pid), "cpu_ns"));
	EXPECT_EQ(BORN | BLOODTEST_TASK_NO_MEMORY, get(process_of(result, pid), "flags"));

	fd = start();
	open_gate();
	wait_for_zombie(pid);
	result = finish(fd);
	EXPECT_EQ(EXITED, life_of(thread_of(result, pid)) & ~ZOMBIE);
	EXPECT_WITHIN(50 * MS, get(thread_of(result, pid), "cpu_ns"), cpu_ns_of(pid) - first);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, DEVICE);
}
