// SPDX-License-Identifier: GPL-2.0
/*
 * Whoever reads /proc/modules_update_version and then /proc/kallsyms has a
 * current copy for as long as the version stays.
 */
#include "children.h"
#include "sandbox.h"

#define VERSION	"/proc/modules_update_version"
#define HOLD	"/sys/module/bloodtest_fail/parameters/hold"

static bool has_symbol(const char *name)
{
	return strstr(read_file("/proc/kallsyms"), text(" %s\t", name));
}

TEST_F(bloodtest, no_load_or_unload_goes_unnoticed)
{
	long long version = read_number(VERSION);

	EXPECT_STREQ(text("%lld\n", version), read_file(VERSION));
	load_module("bloodtest_gate", "");
	EXPECT_LT(version, read_number(VERSION));

	version = read_number(VERSION);
	ASSERT_EQ(0, unload_module("bloodtest_gate"));
	EXPECT_LT(version, read_number(VERSION));

	version = read_number(VERSION);
	ASSERT_EQ(EIO, try_module("bloodtest_fail", ""));
	EXPECT_LT(version, read_number(VERSION));
}

TEST_F(bloodtest, version_does_not_move_by_itself)
{
	long long version = read_number(VERSION);

	EXPECT_EQ(ENOENT, unload_module("bloodtest_gate"));
	run_light_tasks(10, LIGHT_PROCESS);
	EXPECT_EQ(version, read_number(VERSION));
}

/* The symbols of a module's init show while it runs, and go however it ends. */
static void watch_init(struct __test_metadata *_metadata, int error)
{
	long long version = read_number(VERSION);
	pid_t pid = spawn("loader");

	if (!pid)
		_exit(try_module("bloodtest_fail", text("hold=1 error=%d", error)));
	wait_until(exists(HOLD));
	ASSERT_TRUE(has_symbol("bloodtest_fail_init"));
	EXPECT_LT(version, read_number(VERSION));

	version = read_number(VERSION);
	write_file(HOLD, "0");
	ASSERT_EQ(W_EXITCODE(error, 0), reap(pid));
	ASSERT_FALSE(has_symbol("bloodtest_fail_init"));
	EXPECT_LT(version, read_number(VERSION));
}

TEST_F(bloodtest, symbols_of_a_failed_load_do_not_go_unnoticed)
{
	watch_init(_metadata, EIO);
}

TEST_F(bloodtest, init_symbols_do_not_go_unnoticed)
{
	watch_init(_metadata, 0);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, VERSION);
}
