// SPDX-License-Identifier: GPL-2.0
/* Each field of the streams "processes" and "cgroups", against /proc and wait4(). */
#include "device.h"

static long long status_bytes(pid_t tid, const char *key)
{
	return read_key(task_file(tid, "status"), key) * KIB;
}

/* The kernel's counts of pages are kept per CPU, and may be read without summing. */
static long long memory_slack(void)
{
	long long cpus = sysconf(_SC_NPROCESSORS_ONLN);

	return 3 * cpus * (cpus > 16 ? 2 * cpus : 32) * getpagesize();
}

static void *just_rest(void *resting)
{
	rest(resting, NULL);
	return NULL;
}

TEST_F(bloodtest, no_field_differs_from_proc)
{
	int *resting[] = { new_cue(), new_cue(), new_cue() };
	long long born = now(), rss;
	struct bloodtest_header *result;
	struct record process;
	pid_t pid = spawn("<b>\"\\;");

	if (!pid) {
		must(setresuid(1234, 2345, 3456));
		munmap(touch_memory(32 * MIB), 16 * MIB);
		start_thread(just_rest, resting[1]);
		start_thread(just_rest, resting[2]);
		just_rest(resting[0]);
	}
	for (int i = 0; i < ARRAY_SIZE(resting); i++)
		await_rest(resting[i]);
	result = finish(start());

	process = process_of(result, pid);
	EXPECT_STREQ("<b>\"\\;", get_text(process, "comm"));
	EXPECT_WITHIN(born, get(process, "start_ns"), result->start_ns);
	EXPECT_EQ(getpid(), get(process, "ppid"));
	EXPECT_EQ(get(process_of(result, getpid()), "start_ns"), get(process, "parent_start_ns"));
	EXPECT_EQ(1234, get(process, "uid"));
	EXPECT_EQ(0, get(process, "flags"));
	EXPECT_EQ(3, get(process, "nr_threads"));
	rss = status_bytes(pid, "VmRSS:");
	EXPECT_WITHIN(rss - memory_slack(), get(process, "rss_bytes"), rss + memory_slack());
	EXPECT_EQ(0, count_where(result, "threads", "pid", pid));
}

TEST_F(bloodtest, swap_is_not_counted_as_resident)
{
	int *resting = new_cue();
	struct record process;
	long long swap, rss;
	pid_t pid;

	if (read_key("/proc/meminfo", "SwapFree:") < 32 * KIB)
		SKIP(return, "needs swap");
	pid = spawn("swapped");
	if (!pid) {
		must(madvise(touch_memory(16 * MIB), 16 * MIB, MADV_PAGEOUT));
		just_rest(resting);
	}
	await_rest(resting);
	process = process_of(finish(start()), pid);
	swap = status_bytes(pid, "VmSwap:");
	rss = status_bytes(pid, "VmRSS:");
	ASSERT_LT(8 * MIB, swap);
	EXPECT_WITHIN(swap - memory_slack(), get(process, "swap_bytes"), swap + memory_slack());
	EXPECT_WITHIN(rss - memory_slack(), get(process, "rss_bytes"), rss + memory_slack());
}

TEST_F(bloodtest, exited_process_is_not_forgotten)
{
	pid_t killed = spawn_sleeper("killed"), pid;
	struct bloodtest_header *result;
	struct record process;
	struct rusage usage;
	int fd = start();

	pid = spawn("brief");
	if (!pid) {
		must(setuid(1234));
		munmap(touch_memory(32 * MIB), 32 * MIB);
		_exit(3);
	}
	must(wait4(pid, NULL, 0, &usage));
	kill_and_reap(killed);
	result = finish(fd);

	process = process_of(result, pid);
	EXPECT_EQ(BLOODTEST_TASK_BORN | BLOODTEST_TASK_EXITED, get(process, "flags"));
	EXPECT_STREQ("brief", get_text(process, "comm"));
	EXPECT_EQ(W_EXITCODE(3, 0), get(process, "exit_code"));
	EXPECT_EQ(getpid(), get(process, "ppid"));
	EXPECT_EQ(1234, get(process, "uid"));
	EXPECT_EQ(0, get(process, "nr_threads"));
	EXPECT_EQ(usage.ru_maxrss * KIB, get(process, "rss_bytes"));

	EXPECT_EQ(BLOODTEST_TASK_EXITED, life_of(process_of(result, killed)));
	EXPECT_EQ(SIGKILL, get(process_of(result, killed), "exit_code"));
	EXPECT_EQ(SIGKILL, get(thread_of(result, killed), "exit_code"));
}

static void *fork_and_rest(void *resting)
{
	if (!spawn("child"))
		just_rest(resting);
	sleep_forever();
	return NULL;
}

TEST_F(bloodtest, parent_is_not_the_thread_that_forked)
{
	struct bloodtest_header *result;
	int *resting = new_cue();
	struct record child;

	start_thread(fork_and_rest, resting);
	await_rest(resting);
	result = finish(start());
	child = process_of(result, *resting);
	EXPECT_EQ(getpid(), get(child, "ppid"));
	EXPECT_EQ(get(process_of(result, getpid()), "start_ns"), get(child, "parent_start_ns"));
}

TEST_F(bloodtest, pids_are_not_those_of_a_namespace)
{
	struct bloodtest_header *result;
	int fd = start();
	pid_t pid;

	must(unshare(CLONE_NEWPID));
	pid = spawn("inside");
	if (!pid)
		_exit(getpid());
	ASSERT_EQ(W_EXITCODE(1, 0), reap(pid));
	result = finish(fd);
	EXPECT_STREQ("inside", get_text(process_of(result, pid), "comm"));
	EXPECT_EQ(pid, get(thread_of(result, pid), "pid"));
}

TEST_F(bloodtest, no_process_is_left_out_or_out_of_order)
{
	long long forks, processes, threads, last = 0;
	struct bloodtest_header *result;
	int tries = 0;

	spawn_crowd(300, LIGHT_PROCESS);
	spawn_crowd(300, LIGHT_THREAD);
	do {
		forks = count_forks();
		processes = count_processes();
		threads = atoll(strchr(read_file("/proc/loadavg"), '/') + 1);
		result = finish(start());
	} while ((count_processes() != processes || count_forks() != forks) && ++tries < TRIES);

	EXPECT_EQ(processes, stream_of(result, "processes")->count);
	EXPECT_EQ(threads, get(first_record(result, "walks"), "nr_threads"));
	for_each_record(process, result, "processes") {
		EXPECT_LT(last, get(process, "pid"));
		last = get(process, "pid");
		threads -= get(process, "nr_threads");
	}
	EXPECT_EQ(0, threads);
}

TEST_F(bloodtest, held_mmap_lock_does_not_hold_up_a_checkup)
{
	pid_t pid = spawn_sleeper("locked");

	load_module("bloodtest_mmap_lock", text("pid=%d seconds=60", pid));
	alarm(30);
	EXPECT_LT(0, get(process_of(finish(start()), pid), "rss_bytes"));
	EXPECT_EQ(0, unload_module("bloodtest_mmap_lock"));
}

/* Returns its inode number. */
static long long make_cgroup(const char *directory)
{
	struct stat st;

	must(mkdir(directory, 0755));
	must(stat(directory, &st));
	return st.st_ino;
}

static const char *in_hierarchy(const char *directory)
{
	return directory + strlen(CGROUP_ROOT);
}

static char *cgroup_path(struct record task)
{
	return get_text(only(task.result, "cgroups", "id", get(task, "cgroup_id")), "path");
}

static pid_t spawn_in(const char *cgroup)
{
	struct clone_args args = {
		.flags = CLONE_INTO_CGROUP,
		.exit_signal = SIGCHLD,
		.cgroup = open_file(cgroup, O_RDONLY),
	};
	pid_t pid = must(syscall(SYS_clone3, &args, sizeof(args)));

	close(args.cgroup);
	return pid;
}

TEST_F(bloodtest, removed_cgroup_keeps_its_path_and_time)
{
	long long inodes[2], usage[2], own[2], *last = map_memory(sizeof(*last), MAP_SHARED);
	struct bloodtest_header *result;
	int fd = start();
	pid_t pids[2];

	/* Two cgroups have the same path, one after the other. */
	for (int i = 0; i < 2; i++) {
		make_cgroup(SANDBOX "/a b");
		inodes[i] = make_cgroup(SANDBOX "/a b/job");
		pids[i] = spawn_in(SANDBOX "/a b/job");
		if (!pids[i]) {
			burn((i + 1) * 20 * MS);
			*last = own_cpu_ns();
			_exit(0);
		}
		reap(pids[i]);
		own[i] = *last;
		usage[i] = read_key(SANDBOX "/a b/cpu.stat", "usage_usec") * US;
		wait_until(!rmdir(SANDBOX "/a b/job"));
		must(rmdir(SANDBOX "/a b"));
	}
	/* Time enough for the kernel to free them, if nothing holds them. */
	sleep_for(200 * MS);
	result = finish(fd);

	for (int i = 0; i < 2; i++) {
		struct record thread = thread_of(result, pids[i]);
		long long id = get(thread, "cgroup_id");

		/* On a 32-bit kernel, the upper half is a generation. */
		EXPECT_EQ(inodes[i], (__u32)id);
		EXPECT_EQ(1, count_where(result, "threads", "cgroup_id", id));
		EXPECT_EQ(id, get(process_of(result, pids[i]), "cgroup_id"));
		EXPECT_STREQ(in_hierarchy(SANDBOX "/a b/job"), cgroup_path(thread));
		EXPECT_WITHIN(own[i], get(thread, "cpu_ns"), usage[i] + US);
	}
}

TEST_F(bloodtest, cgroup_path_is_not_cut_or_stale)
{
	pid_t pid = spawn_sleeper("moved");
	struct bloodtest_header *result;
	char *path = SANDBOX;
	int fd;

	for (int depth = 0; depth < 10; depth++) {
		path = text("%s/%0200d", path, depth);
		make_cgroup(path);
	}
	fd = start();
	write_file(text("%s/cgroup.procs", path), text("%d", pid));
	must(unshare(CLONE_NEWCGROUP));
	result = finish(fd);

	EXPECT_STREQ(in_hierarchy(path), cgroup_path(process_of(result, pid)));
	EXPECT_STREQ(in_hierarchy(SANDBOX "/test"), cgroup_path(thread_of(result, getpid())));
	EXPECT_STREQ("/", cgroup_path(process_of(result, 2)));
	for_each_record(process, result, "processes")
		EXPECT_EQ('/', *cgroup_path(process));
}

static void *touch_a_little(void *cues)
{
	rest(((int **)cues)[0], ((int **)cues)[1]);
	touch_memory(5 * getpagesize());
	rest(((int **)cues)[2], NULL);
	return NULL;
}

TEST_F(bloodtest, memory_is_exact_if_any_thread_ran)
{
	int *cues[] = { new_cue(), new_cue(), new_cue() }, fd;
	pid_t pid = spawn("runtime");

	if (!pid) {
		start_thread(touch_a_little, cues);
		sleep_forever();
	}
	await_rest(cues[0]);
	wait_for_state(pid, 'S');
	fd = start();
	give(cues[1], 1);
	await_rest(cues[2]);
	EXPECT_EQ(read_key(task_file(pid, "status"), "VmRSS:") * KIB,
		  get(process_of(finish(fd), pid), "rss_bytes"));
}

static bool has_map_of(struct bloodtest_header *result, pid_t pid, unsigned long address)
{
	for_each_record(map, result, "maps")
		if (get(map, "pid") == pid && get(map, "start") <= address &&
		    address < get(map, "end"))
			return !strcmp(get_text(map, "path"), realpath("/proc/self/exe", NULL));
	return false;
}

static int burn_and_exit(void *unused)
{
	burn(50 * MS);
	return 0;
}

TEST_F(bloodtest, vfork_child_gets_its_parents_maps)
{
	char *stack = map_memory(64 * KIB, MAP_PRIVATE);
	int fd = start_with(profiling(1000));
	struct bloodtest_header *result;
	pid_t pid;

	pid = must(clone(burn_and_exit, stack + 64 * KIB, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL));
	reap(pid);
	/* Only a reading of the parent at the end can have this one. */
	stack = (char *)must(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE,
				  open_file("/proc/self/exe", O_RDONLY), 0));
	result = finish(fd);
	EXPECT_TRUE(has_map_of(result, pid, (unsigned long)burn_and_exit));
	EXPECT_TRUE(has_map_of(result, pid, (unsigned long)stack));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, DEVICE);
}
