/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fixture "bloodtest". Each test runs in a cgroup of its own, and however
 * it ends, its processes are killed, its modules unloaded and its settings put
 * back.
 */
#ifndef SELFTESTS_BLOODTEST_SANDBOX_H
#define SELFTESTS_BLOODTEST_SANDBOX_H

#include <ftw.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "../kselftest_harness.h"
#include "common.h"

#define CGROUP_ROOT	"/sys/fs/cgroup"
#define SANDBOX		CGROUP_ROOT "/bloodtest_selftest"

#define GATE		"/dev/bloodtest_gate"
#define GATE_SHUT	"/sys/module/bloodtest_gate/parameters/shut"

/* Emulated machines are slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

struct sandbox {
	struct {
		char path[128];
		char value[32];
	} undo[32];
	int nr_undo;
	char modules[4][32];
	int nr_modules;
};

FIXTURE(bloodtest) {
	struct sandbox sandbox;
};

static struct sandbox *sandbox;

static inline void write_after_test(const char *path, const char *value)
{
	int i = sandbox->nr_undo++;

	if (i == ARRAY_SIZE(sandbox->undo))
		die("too many settings");
	snprintf(sandbox->undo[i].path, sizeof(sandbox->undo[i].path), "%s", path);
	snprintf(sandbox->undo[i].value, sizeof(sandbox->undo[i].value), "%s", value);
}

/* Writes a number to a file, until the test ends. */
static inline void set(const char *path, long long value)
{
	int i = 0;

	while (i < sandbox->nr_undo && strcmp(sandbox->undo[i].path, path))
		i++;
	if (i == sandbox->nr_undo)
		write_after_test(path, read_file(path));
	write_file(path, text("%lld", value));
}

/* Returns 0 or an errno. */
static inline int try_module(const char *name, const char *arguments)
{
	const char *directory = getenv("BLOODTEST_MODULES") ?: beside_test("modules");
	int fd = open_file(text("%s/%s.ko", directory, name), O_RDONLY), error;

	if (sandbox->nr_modules == ARRAY_SIZE(sandbox->modules))
		die("too many modules");
	snprintf(sandbox->modules[sandbox->nr_modules++], sizeof(sandbox->modules[0]), "%s", name);
	error = errno_of(syscall(SYS_finit_module, fd, arguments, 0));
	close(fd);
	return error;
}

static inline void load_module(const char *name, const char *arguments)
{
	errno = try_module(name, arguments);
	if (errno)
		die("loading %s: %m", name);
}

static inline int unload_module(const char *name)
{
	return errno_of(syscall(SYS_delete_module, name, O_NONBLOCK));
}

/* The last close of GATE then sleeps, until open_gate(). See modules/. */
static inline void shut_gate(const char *arguments)
{
	load_module("bloodtest_gate", arguments);
	set(GATE_SHUT, 1);
}

static inline void open_gate(void)
{
	set(GATE_SHUT, 0);
}

static inline void join_cgroup(const char *directory)
{
	write_file(text("%s/cgroup.procs", directory), "0");
}

static inline int remove_cgroup(const char *path, const struct stat *st, int type, struct FTW *ftw)
{
	return type == FTW_DP ? rmdir(path) : 0;
}

FIXTURE_SETUP(bloodtest)
{
	sandbox = &self->sandbox;
	if (mkdir(SANDBOX, 0755) && errno != EEXIST)
		die(SANDBOX ": %m");
	/* A cgroup that has processes cannot give its children a controller. */
	mkdir(SANDBOX "/test", 0755);
	join_cgroup(SANDBOX "/test");
	/* The harness's own deadline would kill the teardown too. */
	alarm(_metadata->timeout - 20);
}

FIXTURE_TEARDOWN_PARENT(bloodtest)
{
	sandbox = &self->sandbox;
	write_file(SANDBOX "/cgroup.kill", "1");
	if (exists(GATE_SHUT))
		write_file(GATE_SHUT, "0");
	wait_until(!read_key(SANDBOX "/cgroup.events", "populated"));
	wait_until(!nftw(SANDBOX, remove_cgroup, 8, FTW_DEPTH));
	for (int i = sandbox->nr_undo - 1; i >= 0; i--)
		try_write(sandbox->undo[i].path, sandbox->undo[i].value);
	for (int i = 0; i < sandbox->nr_modules; i++)
		wait_until(unload_module(sandbox->modules[i]) != EWOULDBLOCK);
}

static inline void expect_within(struct __test_metadata *_metadata, int line, const char *what,
				 long long low, long long value, long long high)
{
	if (low <= value && value <= high)
		return;
	fprintf(stderr, "# %s:%d:%s: Expected %lld <= %s (%lld) <= %lld\n", __BASE_FILE__, line,
		_metadata->name, low, what, value, high);
	_metadata->exit_code = KSFT_FAIL;
}

#define EXPECT_WITHIN(low, value, high) expect_within(_metadata, __LINE__, #value, low, value, high)

/* Whether storage I/O can be caused in the working directory. */
static inline bool on_a_disk(void)
{
	struct statfs fs;

	must(statfs(".", &fs));
	return fs.f_type == EXT4_SUPER_MAGIC || fs.f_type == XFS_SUPER_MAGIC;
}

/* Runs the tests, if the kernel has the file that they are about. */
static inline int run_tests(int argc, char **argv, const char *file)
{
	if (geteuid())
		ksft_exit_skip("needs root\n");
	if (!exists(file))
		ksft_exit_skip("needs %s\n", file);
	if (!exists(CGROUP_ROOT "/cgroup.controllers"))
		ksft_exit_skip("needs cgroup v2 at " CGROUP_ROOT "\n");
	return test_harness_run(argc, argv);
}

#endif
