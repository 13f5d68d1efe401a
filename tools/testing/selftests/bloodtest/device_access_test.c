// SPDX-License-Identifier: GPL-2.0
/* Who gets a checkup when the node's mode keeps nobody out, and what they see. */
#include <grp.h>
#include <linux/capability.h>
#include <sys/mount.h>

#include "device.h"

#define NOBODY	65534
#define CAP(name) (1ULL << CAP_##name)

/* Puts a node of mode 0666 in the device's place, for this process alone. */
static void open_the_door(void)
{
	struct stat device;

	must(stat(DEVICE, &device));
	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	must(mount("tmpfs", "/dev", "tmpfs", 0, NULL));
	umask(0);
	must(mknod(DEVICE, S_IFCHR | 0666, device.st_rdev));
}

static void become_nobody(__u64 capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[] = {
		{ .effective = capabilities, .permitted = capabilities },
		{ .effective = capabilities >> 32, .permitted = capabilities >> 32 },
	};

	must(prctl(PR_SET_KEEPCAPS, 1));
	must(setgroups(0, NULL));
	must(setresgid(NOBODY, NOBODY, NOBODY));
	must(setresuid(NOBODY, NOBODY, NOBODY));
	must(syscall(SYS_capset, &header, data));
}

TEST_F(bloodtest, node_is_not_open_to_all)
{
	struct stat device;

	must(stat(DEVICE, &device));
	EXPECT_EQ(S_IFCHR | 0600, device.st_mode);
	EXPECT_EQ(0, device.st_uid);
}

TEST_F(bloodtest, perfmon_alone_is_not_refused)
{
	struct bloodtest_start stuck = accounting();
	struct bloodtest_header *result;
	int fd;

	open_the_door();
	become_nobody(CAP(PERFMON));
	result = finish(start_with(profiling(100)));
	EXPECT_EQ(NOBODY, get(process_of(result, getpid()), "uid"));
	EXPECT_EQ(0, get(only(result, "sampling", "cpu", 0), "error"));

	stuck.flags = BLOODTEST_START_STUCK;
	fd = open_device();
	EXPECT_EQ(EPERM, try_start(fd, stuck));
	EXPECT_EQ(0, try_start(fd, accounting()));
}

/* Neither by its own open, nor through a descriptor that it inherited. */
static void expect_refusal(struct __test_metadata *_metadata, int error, int inherited)
{
	EXPECT_EQ(error, errno_of(open(DEVICE, O_RDONLY)));
	EXPECT_EQ(error, try_start(inherited, accounting()));
}

TEST_F(bloodtest, plain_user_is_not_let_in)
{
	int fd = open_device();

	open_the_door();
	become_nobody(0);
	expect_refusal(_metadata, EPERM, fd);
}

TEST_F(bloodtest, other_capabilities_do_not_let_in)
{
	int fd = open_device();

	open_the_door();
	become_nobody(CAP(DAC_OVERRIDE) | CAP(SYS_PTRACE) | CAP(SYSLOG) | CAP(BPF));
	expect_refusal(_metadata, EPERM, fd);
}

TEST_F(bloodtest, root_of_a_user_namespace_is_not_let_in)
{
	int fd = open_device();

	open_the_door();
	must(unshare(CLONE_NEWUSER));
	write_file("/proc/self/uid_map", "0 0 1");
	ASSERT_EQ(0, geteuid());
	expect_refusal(_metadata, EPERM, fd);
}

TEST_F(bloodtest, other_pid_namespace_is_not_let_in)
{
	int fd = open_device();
	pid_t pid;

	must(unshare(CLONE_NEWPID));
	pid = spawn("inside");
	if (!pid) {
		expect_refusal(_metadata, EXDEV, fd);
		_exit(0);
	}
	EXPECT_EQ(0, reap(pid));
	/* Its parent is still outside. */
	EXPECT_EQ(0, try_start(fd, accounting()));
}

/* Of perf's own requests, lockdown refuses those for the kernel's registers. */
static bool perf_is_locked_down(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.sample_type = PERF_SAMPLE_REGS_INTR,
		.sample_regs_intr = 1,
	};

	return errno_of(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0)) == EPERM;
}

TEST_F(bloodtest, profile_does_not_get_past_lockdown)
{
	EXPECT_EQ(perf_is_locked_down() ? EPERM : 0, try_start(open_device(), profiling(100)));
	EXPECT_EQ(0, try_start(open_device(), accounting()));
}

static bool kallsyms_shows_addresses(void)
{
	char line[256];
	FILE *file = fopen("/proc/kallsyms", "r");

	while (file && fgets(line, sizeof(line), file))
		if (strstr(line, " T "))
			return strtoull(line, NULL, 16);
	die("/proc/kallsyms names no function");
}

static bool has_word(struct bloodtest_header *result, __u64 low, __u64 high)
{
	for (__u64 *word = (__u64 *)result; word < (__u64 *)result + result->size / 8; word++)
		if (*word >= low && *word < high)
			return true;
	return false;
}

/* @code is an address in the spinning module. */
static void expect_as_kallsyms(struct __test_metadata *_metadata, __u64 code)
{
	bool shown = kallsyms_shows_addresses(), named = false;
	struct bloodtest_header *result;
	int tries = 0;

	take_stalled_ns();
	do {
		int fd = start_with(profiling(500));

		sleep_for(200 * MS);
		result = finish(fd);
		for_each_record(symbol, result, "symbols")
			named |= !strcmp(get_text(symbol, "name"), "spin_in_a");
	} while (!named && repeat_for_stall(100 * MS, &tries));
	EXPECT_TRUE(named);
	EXPECT_EQ(shown, !!(result->flags & BLOODTEST_HAS_ADDRESSES));
	EXPECT_EQ(shown, has_word(result, code - 4 * KIB, code + 4 * KIB));
	EXPECT_EQ(shown ? 0 : stream_of(result, "symbols")->count,
		  count_where(result, "symbols", "address", 0));
}

TEST_F(bloodtest, addresses_do_not_get_past_kptr_restrict)
{
	static const __u64 callers[] = { CAP(PERFMON), CAP(PERFMON) | CAP(SYSLOG) };
	__u64 code;

	open_the_door();
	set("/proc/sys/kernel/kptr_restrict", 0);
	load_module("bloodtest_spin_a", "");
	code = strtoull(read_file("/sys/module/bloodtest_spin_a/sections/.text"), NULL, 16);
	ASSERT_NE(0, code);
	watch_for_stalls();

	for (int level = 0; level <= 2; level++) {
		set("/proc/sys/kernel/kptr_restrict", level);
		for (int i = 0; i < ARRAY_SIZE(callers); i++) {
			pid_t pid = spawn("caller");

			if (!pid) {
				become_nobody(callers[i]);
				expect_as_kallsyms(_metadata, code);
				_exit(0);
			}
			EXPECT_EQ(0, reap(pid));
		}
	}
}

TEST_F(bloodtest, events_do_not_get_past_perf_event_paranoid)
{
	struct bloodtest_start counting = accounting();
	struct record counter;

	counting.counters = profiling(1).sample_event;
	counting.event_size = sizeof(struct bloodtest_event);
	counting.nr_counters = 1;
	set("/proc/sys/kernel/perf_event_paranoid", 3);
	EXPECT_EQ(0, try_start(open_device(), profiling(100)));

	open_the_door();
	become_nobody(CAP(PERFMON));
	EXPECT_EQ(EACCES, try_start(open_device(), profiling(100)));
	counter = first_record(finish(start_with(counting)), "counters");
	EXPECT_EQ(EACCES, get(counter, "error"));
	EXPECT_EQ(0, get(counter, "value"));
}

static void expect_as_proc_stack(struct __test_metadata *_metadata, pid_t pid, bool allowed)
{
	int fd = open(task_file(pid, "stack"), O_RDONLY);
	struct bloodtest_start request = accounting();
	struct record stuck;
	char byte;

	ASSERT_EQ(allowed, read(fd, &byte, 1) == 1);
	request.flags = BLOODTEST_START_STUCK;
	stuck = only(finish(start_with(request)), "stuck", "tid", pid);
	EXPECT_EQ(!allowed, get(stuck, "denied"));
	EXPECT_EQ(allowed, get(stuck, "nr_kernel") > 0);
}

TEST_F(bloodtest, stacks_do_not_get_past_ptrace_checks)
{
	pid_t pid;

	shut_gate("");
	pid = spawn("blocked");
	if (!pid)
		_exit(close(open_file(GATE, O_RDONLY)));
	wait_for_state(pid, 'D');
	expect_as_proc_stack(_metadata, pid, true);

	open_the_door();
	become_nobody(CAP(SYS_ADMIN) | CAP(DAC_OVERRIDE));
	expect_as_proc_stack(_metadata, pid, false);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, DEVICE);
}
