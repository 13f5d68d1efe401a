// SPDX-License-Identifier: GPL-2.0
/*
 * Things that happen in the middle of a walk. A crowd of threads makes the walk
 * long, and a real-time victim on the walker's CPU wakes by a timer halfway
 * through it. A victim with a lower pid than the crowd's is then behind the
 * walker, and one with a higher pid is ahead of it.
 */
#include "device.h"

#define CROWD	6000
#define HISTORY	(40 * MS)
#define WORK	(5 * MS)

enum walk { START_WALK, END_WALK };
enum place { BEHIND, AHEAD };

/* Shared with the victim. */
static struct ambush {
	int old, begin_work, worked, arm, child;
	long long due, sprung;
	pid_t pid;
} *ambush;

static pid_t low_pid;
static void (*deed)(void);

static void *victim(void *unused)
{
	burn(HISTORY);
	rest(&ambush->old, &ambush->begin_work);
	burn(WORK);
	rest(&ambush->worked, &ambush->arm);
	sleep_until(ambush->due);
	ambush->sprung = now();
	deed();
	sleep_forever();
	return NULL;
}

static void work(void)
{
	give(&ambush->begin_work, 1);
	await_rest(&ambush->worked);
}

static void arm(long long delay)
{
	ambush->due = now() + delay;
	give(&ambush->arm, 1);
}

static long long walk_began(struct bloodtest_header *result, enum walk walk)
{
	return walk == START_WALK ? result->start_ns : result->end_ns;
}

/* Returns how long a walk takes, and in @delay how long after the call it is half done. */
static long long time_walk(enum walk walk, long long *delay)
{
	long long called = now(), length;
	struct bloodtest_header *result;
	int fd = start();

	if (walk == END_WALK)
		called = now();
	result = finish(fd);
	length = get(first_record(result, "walks"),
		     walk == START_WALK ? "start_walk_ns" : "end_walk_ns");
	*delay = walk_began(result, walk) + length / 2 - called;
	return length;
}

static void gather_crowd(void)
{
	pin(0);
	set("/proc/sys/kernel/pid_max", sizeof(long) > 4 ? 4 << 20 : 32768);
	low_pid = spawn_sleeper("placeholder");
	kill_and_reap(low_pid);
	spawn_crowd(CROWD, LIGHT_THREAD);
	ambush = map_memory(sizeof(*ambush), MAP_SHARED);
}

struct outcome {
	struct bloodtest_header *result;
	pid_t pid;
	long long before;	/* the victim's CPU time before the window */
};

struct plan {
	enum walk walk;
	void (*deed)(void);
	bool as_thread;		/* the victim is not the leader, and is ahead */
	void (*then)(void);	/* the test's part, between the walks */
};

/* Repeats the plan until the deed falls in the middle half of the walk. */
static struct outcome spring(struct plan plan, enum place place)
{
	deed = plan.deed;
	for (int i = 0; i < 20 * TRIES; i++) {
		struct outcome outcome;
		long long delay, length, into;
		int fd;

		*ambush = (struct ambush){};
		outcome.pid = spawn_as("victim", place == BEHIND ? low_pid : 0);
		if (!outcome.pid) {
			become_realtime(1);
			if (!plan.as_thread)
				victim(NULL);
			start_thread(victim, NULL);
			sleep_forever();
		}
		ambush->pid = outcome.pid;
		await_rest(&ambush->old);
		length = time_walk(plan.walk, &delay);

		if (plan.walk == START_WALK)
			work();
		outcome.before = process_cpu_ns(outcome.pid);
		if (plan.walk == START_WALK)
			arm(delay);
		fd = start();
		if (plan.then)
			plan.then();
		if (plan.walk == END_WALK) {
			work();
			arm(delay);
		}
		outcome.result = finish(fd);

		into = ambush->sprung - walk_began(outcome.result, plan.walk);
		if (into > length / 4 && into < length * 3 / 4)
			return outcome;
		wait_until(ambush->sprung);
		kill_and_reap(outcome.pid);
	}
	die("nothing ever got to run in the middle of the walk");
}

static void just_exit(void)
{
	_exit(0);
}

static void expect_no_history(struct __test_metadata *_metadata, struct outcome outcome,
			      long long least)
{
	long long without = 0;

	for_each_record(thread, outcome.result, "threads") {
		if (!(life_of(thread) & BLOODTEST_TASK_NO_BASELINE))
			continue;
		EXPECT_EQ(0, get(thread, "cpu_ns"));
		EXPECT_EQ(outcome.pid, get(thread, "pid"));
		without++;
	}
	EXPECT_EQ(without, get(first_record(outcome.result, "walks"), "no_baseline"));
	EXPECT_WITHIN(least, total_of(outcome.result, outcome.pid, "cpu_ns"),
		      process_cpu_ns(outcome.pid) - outcome.before);
	EXPECT_EQ(1, count_where(outcome.result, "processes", "pid", outcome.pid));
	kill_and_reap(outcome.pid);
}

TEST_F(bloodtest, exit_during_the_start_walk_charges_no_history)
{
	struct plan plan = { START_WALK, .deed = just_exit };

	gather_crowd();
	for (enum place place = BEHIND; place <= AHEAD; place++) {
		struct outcome outcome = spring(plan, place);
		struct record thread = thread_of(outcome.result, outcome.pid);

		EXPECT_TRUE(life_of(thread) & BLOODTEST_TASK_EXITED);
		expect_no_history(_metadata, outcome, place == BEHIND);
	}
}

TEST_F(bloodtest, exit_during_the_end_walk_is_neither_lost_nor_doubled)
{
	struct plan plan = { END_WALK, .deed = just_exit };

	gather_crowd();
	for (enum place place = BEHIND; place <= AHEAD; place++) {
		struct outcome outcome = spring(plan, place);

		EXPECT_EQ(1, count_where(outcome.result, "threads", "tid", outcome.pid));
		expect_no_history(_metadata, outcome, WORK);
	}
}

/* Then no zombie is left for the walk to find. */
TEST_F(bloodtest, thread_that_vanishes_during_the_end_walk_is_not_lost)
{
	struct plan plan = { END_WALK, .deed = exit_thread, .as_thread = true };
	struct outcome outcome;

	gather_crowd();
	outcome = spring(plan, BEHIND);
	EXPECT_EQ(BLOODTEST_TASK_EXITED, life_of(thread_of(outcome.result, ambush->old)));
	expect_no_history(_metadata, outcome, WORK);
}

static pid_t child_pid;

static void fork_worker(void)
{
	if (!spawn_as("newborn", child_pid)) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		burn(WORK);
		rest(&ambush->child, NULL);
	}
}

static void await_worker(void)
{
	await_rest(&ambush->child);
}

TEST_F(bloodtest, birth_during_the_start_walk_loses_no_time)
{
	struct plan plan = { START_WALK, .deed = fork_worker, .then = await_worker };

	gather_crowd();
	for (enum place place = BEHIND; place <= AHEAD; place++) {
		struct outcome outcome;
		struct record child;

		child_pid = place == BEHIND ? low_pid : 0;
		outcome = spring(plan, AHEAD);
		child = thread_of(outcome.result, ambush->child);
		EXPECT_EQ(BLOODTEST_TASK_BORN, life_of(child));
		EXPECT_EQ(cpu_ns_of(ambush->child), get(child, "cpu_ns"));
		expect_no_history(_metadata, outcome, 0);
	}
}

static void exec_worker(void)
{
	exec_and_burn(WORK / MS);
}

static void work_after_exec(void)
{
	wait_for_stop(ambush->pid);
	must(kill(ambush->pid, SIGCONT));
	wait_for_stop(ambush->pid);
}

/* The thread takes its leader's pid, and so jumps behind the walker. */
TEST_F(bloodtest, exec_during_the_start_walk_charges_no_history)
{
	struct plan plan = { START_WALK, exec_worker, .as_thread = true, .then = work_after_exec };

	gather_crowd();
	expect_no_history(_metadata, spring(plan, BEHIND), WORK);
}

TEST_F(bloodtest, exec_during_the_end_walk_is_neither_lost_nor_doubled)
{
	struct plan plan = { END_WALK, .deed = exec_worker, .as_thread = true };

	gather_crowd();
	for (enum place place = BEHIND; place <= AHEAD; place++) {
		struct outcome outcome = spring(plan, place);

		wait_for_stop(outcome.pid);
		expect_no_history(_metadata, outcome, WORK);
	}
}

/* A real-time task holds the first walk up, before it has come to a busy process. */
TEST_F(bloodtest, late_walk_does_not_skew_a_share)
{
	long long delay, used, began;
	struct record thread;
	pid_t busy;
	int fd;

	gather_crowd();
	busy = spawn_spinner("busy", 0);
	become_realtime(1);
	if (!spawn("blocker")) {
		become_realtime(2);
		rest(&ambush->old, &ambush->arm);
		sleep_until(ambush->due);
		burn(300 * MS);
		sleep_forever();
	}
	await_rest(&ambush->old);
	time_walk(START_WALK, &delay);
	arm(delay);
	fd = start();
	began = now();
	used = process_cpu_ns(busy);
	sleep_for(300 * MS);
	used = (process_cpu_ns(busy) - used) * 100 / (now() - began);
	thread = thread_of(finish(fd), busy);

	ASSERT_LT(300 * MS, get(first_record(thread.result, "walks"), "start_walk_ns"));
	EXPECT_WITHIN(used - 2, get(thread, "cpu_ns") * 100 / get(thread, "interval_ns"), used + 2);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, DEVICE);
}
