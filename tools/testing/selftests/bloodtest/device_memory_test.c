// SPDX-License-Identifier: GPL-2.0
/* How much memory a checkup takes, from whom, and what happens when there is no more. */
#include "device.h"

#define OWNER	SANDBOX "/owner"
#define OTHER	SANDBOX "/other"

/* A cgroup's charges are batched for each CPU. */
#define SLACK	(sysconf(_SC_NPROCESSORS_ONLN) * 64LL * getpagesize())

static int start_limited(long long bytes)
{
	struct bloodtest_start request = accounting();

	request.memory_limit = bytes;
	return start_with(request);
}

/* Moves the test to a cgroup whose memory is counted. */
static void become_owner(void)
{
	if (!strstr(read_file(CGROUP_ROOT "/cgroup.subtree_control"), "memory")) {
		write_file(CGROUP_ROOT "/cgroup.subtree_control", "+memory");
		write_after_test(CGROUP_ROOT "/cgroup.subtree_control", "-memory");
	}
	write_file(SANDBOX "/cgroup.subtree_control", "+memory");
	must(mkdir(OWNER, 0755));
	must(mkdir(OTHER, 0755));
	join_cgroup(OWNER);
}

/* Leaves out the test's own heap. */
static long long charged_to(const char *cgroup)
{
	char *stat = text("%s/memory.stat", cgroup);

	return read_number(text("%s/memory.current", cgroup)) - read_key(stat, "anon ") -
	       read_key(stat, "file ");
}

/*
 * What an empty cgroup cannot give back. Its memory.stat can stay a batch behind for
 * good, whereas memory.current is exact once a limit has drained the CPUs' stocks. The
 * pages of a process that has exited can wait in a CPU's batch for the LRU, which a
 * reclaim drains before it gives up.
 */
static long long left_in(const char *cgroup)
{
	if (try_write(text("%s/memory.reclaim", cgroup), "1G") != EAGAIN)
		die("memory.reclaim did not end with EAGAIN");
	write_file(text("%s/memory.high", cgroup), "0");
	write_file(text("%s/memory.high", cgroup), "max");
	return read_number(text("%s/memory.current", cgroup));
}

/* A process in another cgroup, which makes that many exits and then exits. */
struct exits {
	pid_t pid;
	int *go;
};

static struct exits prepare_exits(const char *cgroup, int count, int flags)
{
	struct exits exits = { .go = new_cue() };
	int *resting = new_cue();

	exits.pid = spawn("exits");
	if (!exits.pid) {
		join_cgroup(cgroup);
		rest(resting, exits.go);
		run_light_tasks(count, flags);
		_exit(0);
	}
	await_rest(resting);
	return exits;
}

static void run_exits(struct exits exits)
{
	give(exits.go, 1);
	if (reap(exits.pid))
		die("the exits failed");
}

TEST_F(bloodtest, exiting_task_is_not_charged)
{
	long long before, record_size;
	struct bloodtest_header *result;
	struct exits exits;
	int fd;

	become_owner();
	exits = prepare_exits(OTHER, 10000, LIGHT_THREAD);
	record_size = stream_of(finish(start()), "threads")->record_size;
	before = charged_to(OWNER);
	fd = start();
	run_exits(exits);

	ASSERT_LT(2 * SLACK, 10000 * record_size);
	EXPECT_WITHIN(10000 * record_size - SLACK, charged_to(OWNER) - before, 16 * MIB);
	/* What the threads themselves took is freed a little later. */
	wait_until(charged_to(OTHER) < SLACK + 128 * KIB);
	result = finish(fd);
	EXPECT_EQ(10001, count_where(result, "threads", "pid", exits.pid));
}

/* Whatever @inner has and @result lacks is counted, and nothing that @outer lacks too. */
static void expect_drops(struct __test_metadata *_metadata, struct bloodtest_header *inner,
			 struct bloodtest_header *result, struct bloodtest_header *outer,
			 const char *name)
{
	struct bloodtest_stream_desc *stream = stream_of(result, name);

	EXPECT_EQ(0, stream_of(outer, name)->lost);
	EXPECT_EQ(BLOODTEST_STREAM_TRUNCATED, stream->flags);
	EXPECT_LT(0, stream->count);
	EXPECT_LT(0, stream->lost);
	EXPECT_WITHIN(stream_of(inner, name)->count, stream->count + stream->lost,
		      stream_of(outer, name)->count);
}

TEST_F(bloodtest, no_drop_goes_uncounted)
{
	struct bloodtest_header *results[3];
	int fds[3];

	fds[2] = start();
	fds[1] = start_limited(MIB);
	fds[0] = start();
	run_light_tasks(5000, LIGHT_PROCESS);
	for (int i = 0; i < 3; i++)
		results[i] = finish(fds[i]);

	EXPECT_EQ(MIB, results[1]->memory_limit);
	EXPECT_WITHIN(1, results[1]->size, MIB);
	expect_drops(_metadata, results[0], results[1], results[2], "threads");
	expect_drops(_metadata, results[0], results[1], results[2], "processes");
	/* The exits have not crowded out those who are still there. */
	EXPECT_EQ(1, count_where(results[1], "threads", "tid", getpid()));
	EXPECT_EQ(1, count_where(results[1], "processes", "pid", getpid()));
}

TEST_F(bloodtest, limit_is_not_overrun_and_no_history_is_charged)
{
	int *resting = new_cue(), *go = new_cue(), *done = new_cue(), fd, error;
	struct bloodtest_start request = accounting();
	struct bloodtest_header *result;
	long long before, history;
	pid_t pid;

	set("/proc/sys/kernel/threads-max", 100000);
	set("/proc/sys/kernel/pid_max", sizeof(long) > 4 ? 4 << 20 : 32768);
	/* More than there is room to keep a baseline for. */
	spawn_crowd(15000, LIGHT_THREAD);
	pid = spawn("last");
	if (!pid) {
		burn(100 * MS);
		rest(resting, go);
		rest(done, NULL);
	}
	history = cpu_ns_of(await_rest(resting));
	become_owner();
	before = charged_to(OWNER);

	request.memory_limit = MIB;
	fd = open_device();
	error = try_start(fd, request);
	if (error) {
		EXPECT_EQ(ENOMEM, error);
		EXPECT_EQ(0, try_start(fd, accounting()));
		return;
	}
	give(go, 1);
	await_rest(done);
	result = finish_and_map(fd);
	EXPECT_WITHIN(0, charged_to(OWNER) - before, MIB + SLACK);
	EXPECT_WITHIN(0, total_of(result, pid, "cpu_ns"), cpu_ns_of(pid) - history);
	if (!total_of(result, pid, "cpu_ns"))
		EXPECT_LT(0, get(first_record(result, "walks"), "no_baseline") +
			     stream_of(result, "threads")->lost);
}

TEST_F(bloodtest, full_cgroup_gets_nobody_killed)
{
	struct bloodtest_header *result;
	struct exits exits;
	int fd, limit;

	become_owner();
	exits = prepare_exits(OTHER, 10000, LIGHT_THREAD);
	fd = start();
	/* The test steps aside; the checkup stays the cgroup's, and has a bystander there. */
	spawn_sleeper("bystander");
	join_cgroup(SANDBOX "/test");
	limit = read_number(OWNER "/memory.current") + 256 * KIB;
	write_file(OWNER "/memory.max", text("%d", limit));
	run_exits(exits);

	EXPECT_EQ(0, read_key(OWNER "/memory.events", "oom_kill"));
	EXPECT_WITHIN(0, read_number(OWNER "/memory.current"), limit + SLACK);
	write_file(OWNER "/memory.max", "max");
	result = finish(fd);
	EXPECT_LT(0, stream_of(result, "threads")->lost);
	EXPECT_WITHIN(10001, count_where(result, "threads", "pid", exits.pid) +
			     stream_of(result, "threads")->lost, 10001 + count_processes());
}

static struct bloodtest_start fitted(int hz, long long sample_ns, long long bytes)
{
	struct bloodtest_start request = profiling(hz);

	request.flags |= BLOODTEST_START_FIT;
	request.sample_ns = sample_ns;
	request.memory_limit = bytes;
	return request;
}

static long long rate_of(struct bloodtest_header *result)
{
	return get(first_record(result, "sampling"), "frequency_hz");
}

TEST_F(bloodtest, fitted_rate_loses_no_sample)
{
	int cpus = sysconf(_SC_NPROCESSORS_ONLN), fd;
	struct bloodtest_header *result;
	long long bytes;

	EXPECT_EQ(100, rate_of(finish(start_with(fitted(100, SECOND, 0)))));
	EXPECT_EQ(1, rate_of(finish(start_with(fitted(100, 0, MIB)))));

	for (int cpu = 0; cpu < cpus; cpu++)
		spawn_spinner("busy", cpu);
	fd = start_with(fitted(1000, SECOND, 2 * MIB));
	sleep_for(SECOND);
	result = finish(fd);
	for (int cpu = 0; cpu < cpus; cpu++)
		EXPECT_EQ(0, find_stream(result, "samples", cpu)->lost);
	/* The manual gives samples a quarter. */
	bytes = rate_of(result) * cpus * find_stream(result, "samples", 0)->record_size;
	EXPECT_WITHIN(result->memory_limit / 5, bytes, result->memory_limit / 4);
}

TEST_F(bloodtest, busy_cpu_gets_the_samples_of_idle_ones)
{
	struct bloodtest_start request = profiling(2000);
	struct bloodtest_stream_desc *samples;
	struct bloodtest_header *result;
	int fd;

	pin(0);
	request.memory_limit = 4 * MIB;
	fd = start_with(request);
	burn(1500 * MS);
	result = finish(fd);
	samples = find_stream(result, "samples", 0);
	ASSERT_LT(0, samples->lost);
	EXPECT_WITHIN(MIB * 6 / 10, samples->count * samples->record_size, MIB);
	EXPECT_FALSE(result->flags & BLOODTEST_LOW_MEMORY);
}

TEST_F(bloodtest, limit_follows_the_tightest_cgroup)
{
	static const char * const files[] = {
		OWNER "/memory.max", OWNER "/memory.high", SANDBOX "/memory.max",
	};
	struct bloodtest_header *result;

	become_owner();
	for (int i = 0; i < ARRAY_SIZE(files); i++) {
		write_file(files[i], text("%lld", 64 * MIB));
		result = finish(start());
		EXPECT_WITHIN(6 * MIB, result->memory_limit, 8 * MIB);
		EXPECT_FALSE(result->flags & BLOODTEST_LOW_MEMORY);
		result = finish(start_with(fitted(100, 600 * SECOND, 0)));
		EXPECT_TRUE(result->flags & BLOODTEST_LOW_MEMORY);
		write_file(files[i], "max");
	}
}

TEST_F(bloodtest, limit_follows_the_machine)
{
	long long available;

	touch_memory(read_key("/proc/meminfo", "MemAvailable:") * KIB * 4 / 5);
	available = read_key("/proc/meminfo", "MemAvailable:") * KIB;
	EXPECT_WITHIN(available / 10, finish(start())->memory_limit, available / 7);
}

/* An application takes nearly all of the cgroup after START, and must get its next peak. */
TEST_F(bloodtest, buffers_stop_growing_when_memory_runs_short)
{
	struct bloodtest_header *result;
	struct exits exits;
	long long before;
	int fd;

	become_owner();
	exits = prepare_exits(OTHER, 10000, LIGHT_PROCESS);
	write_file(OWNER "/memory.max", text("%lld", 128 * MIB));
	try_write(OWNER "/memory.swap.max", "0");
	fd = start();
	touch_memory(124 * MIB - read_number(OWNER "/memory.current"));
	before = read_number(OWNER "/memory.current");
	run_exits(exits);
	EXPECT_WITHIN(0, read_number(OWNER "/memory.current"), before + MIB / 2 + SLACK);
	munmap(touch_memory(2 * MIB), 2 * MIB);
	result = finish(fd);

	EXPECT_EQ(0, read_key(OWNER "/memory.events", "oom_kill"));
	EXPECT_TRUE(result->flags & BLOODTEST_LOW_MEMORY);
	EXPECT_WITHIN(result->size - 16 * getpagesize(), result->memory_limit, 2 * MIB);
	EXPECT_EQ(1, count_where(result, "threads", "tid", getpid()));
	EXPECT_WITHIN(10001, count_where(result, "threads", "state", 'X') +
			     get(first_record(result, "walks"), "dropped_exits"), 10100);
	EXPECT_LT(0, get(first_record(result, "walks"), "dropped_cpu_ns"));
}

enum point { OPENED, REFUSED, STARTED, FINISHED, MAPPED, NR_POINTS };

static void close_at(enum point point)
{
	struct bloodtest_event unknown = { .type = PERF_TYPE_SOFTWARE, .config = 1000 };
	struct bloodtest_start request = profiling(1000);
	struct bloodtest_header *result = NULL;
	int fd = open_device();
	__u64 size;

	if (point == REFUSED)
		request.sample_event = (uintptr_t)&unknown;
	if (point > OPENED && try_start(fd, request) != (point == REFUSED ? ENOENT : 0))
		die("START: %m");
	if (point >= STARTED)
		run_light_tasks(4, LIGHT_PROCESS);
	if (point == FINISHED)
		must(ioctl(fd, BLOODTEST_IOC_FINISH, &size));
	if (point == MAPPED)
		result = finish_and_map(fd);
	close(fd);
	if (result)
		munmap(result, result->size);
}

TEST_F(bloodtest, close_at_any_point_leaks_nothing)
{
	become_owner();
	join_cgroup(SANDBOX "/test");
	for (enum point point = OPENED; point < NR_POINTS; point++) {
		pid_t pid = spawn("closer");

		if (!pid) {
			join_cgroup(OWNER);
			for (int i = 0; i < 32; i++)
				close_at(point);
			_exit(0);
		}
		ASSERT_EQ(0, reap(pid));
		/* A page for each would show. */
		wait_until(left_in(OWNER) < 16 * getpagesize());
	}
	/* It is freed only once nothing refers to it, or to a task that was in it. */
	must(rmdir(OWNER));
	wait_until(!read_key(SANDBOX "/cgroup.stat", "nr_dying_descendants"));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, DEVICE);
}
