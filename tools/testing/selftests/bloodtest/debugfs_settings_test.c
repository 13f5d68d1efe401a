// SPDX-License-Identifier: GPL-2.0
/* Which debugfs files there are, and what the settings take and refuse. */
#include <linux/perf_event.h>

#include "debugfs.h"

/* The settings are global, so this holds only while nobody has changed them. */
TEST_F(bloodtest, defaults_do_not_drift)
{
	static const char * const defaults[][2] = {
		{ PERF "on", "0\n" },
		{ PERF "perf_type", "1\n" },
		{ PERF "perf_config", "0\n" },
		{ PERF "perf_freq", "200\n" },
		{ PERF "perf_period", "1000\n" },
		{ PERF "rec_max", "210\n" },
		{ TASK "on", "0\n" },
		{ TASK "rec_max", "1000\n" },
	};

	for (int i = 0; i < ARRAY_SIZE(defaults); i++) {
		struct stat st;

		must(stat(defaults[i][0], &st));
		EXPECT_EQ(S_IFREG | 0600, st.st_mode)
			TH_LOG("%s", defaults[i][0]);
		EXPECT_STREQ(defaults[i][1], read_file(defaults[i][0]))
			TH_LOG("%s", defaults[i][0]);
	}
}

/* Returns the result files of both recorders, then NULL. */
static char **result_files(void)
{
	static const char * const names[] = { "bin", "number", "page", "drop" };
	int cpus = possible_cpus();
	char **files = calloc((cpus + 1) * ARRAY_SIZE(names) + 3, sizeof(*files)), **next = files;

	*next++ = TASK "str";
	*next++ = PERF "str";
	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		*next++ = text(TASK "%s", names[i]);
		for (int cpu = 0; cpu < cpus; cpu++)
			*next++ = text(PERF "cpu%d/%s", cpu, names[i]);
	}
	return files;
}

static int mode_of(const char *path)
{
	struct stat st;

	return stat(path, &st) ? 0 : st.st_mode;
}

TEST_F(bloodtest, result_files_exist_only_while_on)
{
	/* The same value twice must neither add the files twice nor remove them. */
	static const int steps[][2] = { {0, 0}, {1, 0}, {7, 1}, {0, 1}, {0, 0}, {1, 256}, {0, 0} };

	for (int i = 0; i < ARRAY_SIZE(steps); i++) {
		set(PERF "on", steps[i][0]);
		set(TASK "on", steps[i][1]);
		EXPECT_EQ(!steps[i][0], !read_number(PERF "on"));
		EXPECT_EQ(!steps[i][1], !read_number(TASK "on"));
		for (char **file = result_files(); *file; file++) {
			bool on = steps[i][!!strstr(*file, "/task/")];

			EXPECT_EQ(on ? S_IFREG | 0400 : 0, mode_of(*file))
				TH_LOG("%s, step %d", *file, i);
		}
		EXPECT_EQ(S_IFREG | 0400, mode_of(DEBUGFS "test"));
		EXPECT_EQ(S_IFREG | 0400, mode_of(PERF "bin_format"));
		EXPECT_EQ(S_IFREG | 0400, mode_of(TASK "bin_format"));
	}
}

TEST_F(bloodtest, no_records_come_from_a_run_while_off)
{
	run();
	set(PERF "on", 1);
	set(TASK "on", 1);
	for (char **file = result_files(); *file; file++) {
		const char *name = strrchr(*file, '/') + 1;
		bool is_count = strcmp(name, "str") && strcmp(name, "bin");
		size_t size;

		EXPECT_STREQ(is_count ? "0\n" : "", read_rest(open_file(*file, O_RDONLY), &size))
			TH_LOG("%s", *file);
		EXPECT_EQ(is_count ? 2 : 0, size);
	}
}

TEST_F(bloodtest, bad_setting_changes_nothing)
{
	long long max_rate = read_number("/proc/sys/kernel/perf_event_max_sample_rate");
	const struct {
		const char *file, *value;
		int error;
	} bad[] = {
		{ TASK "rec_max", "0", EINVAL },
		{ PERF "rec_max", "0", EINVAL },
		{ TASK "rec_max", "4294967296", ERANGE },
		{ PERF "rec_max", "4294967297", ERANGE },
		{ TASK "rec_max", "18446744073709551616", ERANGE },
		{ TASK "rec_max", "4294967295", ENOMEM },
		{ PERF "rec_max", "4294967295", ENOMEM },
		{ TASK "rec_max", "-1", EINVAL },
		{ TASK "rec_max", "many", EINVAL },
		{ PERF "perf_freq", "0", EINVAL },
		{ PERF "perf_freq", text("%lld", max_rate + 1), EINVAL },
		{ PERF "perf_period", "0", EINVAL },
		{ PERF "perf_period", "9223372036854775808", EINVAL },
		{ PERF "perf_type", "4294967297", ERANGE },
		{ PERF "on", "yes please", EINVAL },
	};
	char *tasks, *samples;

	set(PERF "on", 1);
	set(TASK "on", 1);
	run();
	tasks = read_file(TASK "str");
	samples = read_file(PERF "str");
	ASSERT_STRNE("", tasks);

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		char *before = read_file(bad[i].file);
		int error = try_write(bad[i].file, bad[i].value);

		if (!error)
			write_after_test(bad[i].file, before);
		EXPECT_EQ(bad[i].error, error)
			TH_LOG("%s to %s", bad[i].value, bad[i].file);
		EXPECT_STREQ(before, read_file(bad[i].file));
	}
	EXPECT_EQ(0, strcmp(tasks, read_file(TASK "str")));
	EXPECT_EQ(0, strcmp(samples, read_file(PERF "str")));

	/* The refused periods did not come into force: 1000 ns would overflow. */
	run();
	EXPECT_WITHIN(0, map_samples(0).number + map_samples(0).drop, 2000);
}

TEST_F(bloodtest, rec_max_is_not_rounded_when_read)
{
	set(TASK "rec_max", 3);
	set(PERF "rec_max", 1001);
	EXPECT_STREQ("3\n", read_file(TASK "rec_max"));
	EXPECT_STREQ("1001\n", read_file(PERF "rec_max"));
}

/* Busy, so that no interrupt is missed; a slow host can only lower the count. */
static void expect_rate(struct __test_metadata *_metadata, int hz)
{
	long long began;
	int tries = 0;

	take_stalled_ns();
	do {
		began = now();
		run();
	} while (map_samples(0).number < hz * 3 / 4 && repeat_for_stall(100 * MS, &tries));
	EXPECT_WITHIN(hz * 3 / 4, map_samples(0).number, hz * (now() - began) / SECOND + 1);
}

TEST_F(bloodtest, setting_written_first_is_not_in_force)
{
	watch_for_stalls();
	spawn_spinner("spinner", 0);
	set(PERF "on", 1);
	set_period(SECOND / 8);
	expect_rate(_metadata, 8);
	set(PERF "perf_freq", 40);
	expect_rate(_metadata, 40);
	EXPECT_EQ(SECOND / 8, read_number(PERF "perf_period"));
}

TEST_F(bloodtest, event_that_opens_nowhere_spoils_no_result)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = 1000,
	};
	int error = errno_of(syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0));
	char *tasks, *samples, byte;

	ASSERT_NE(0, error);
	set(PERF "on", 1);
	set(TASK "on", 1);
	run();
	tasks = read_file(TASK "str");
	samples = read_file(PERF "str");

	set(PERF "perf_config", attr.config);
	EXPECT_EQ(error, errno_of(read(open_file(DEBUGFS "test", O_RDONLY), &byte, 1)));
	EXPECT_EQ(0, strcmp(tasks, read_file(TASK "str")));
	EXPECT_EQ(0, strcmp(samples, read_file(PERF "str")));

	set(PERF "on", 0);
	EXPECT_STRNE("", run());
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, PERF);
}
