// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/watch/textfile.h"
#include "lib/units.h"
#include "tests/fake.h"

#define SECONDS(n)	((u64)(n) * NSEC_PER_SEC)
#define NEW_YEAR_NS	SECONDS(1767225600)	/* 2026-01-01 00:00:00 UTC */

static char dir[PATH_MAX / 2];
static struct recorder recorder;
static FILE *log_file;
static char *logged;
static size_t logged_size;

static const char *in_dir(const char *name)
{
	static char paths[2][PATH_MAX];
	static int turn;

	turn = !turn;
	snprintf(paths[turn], PATH_MAX, "%s/%s", dir, name);
	return paths[turn];
}

static int not_dots(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

static void visit_files(void (*visit)(const char *name))
{
	struct dirent **entries;
	int count = scandir(dir, &entries, not_dots, alphasort);

	for (int i = 0; i < count; i++) {
		visit(entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

static char listed[4096];

/* A checkup as "MMSS-TAG", from its name; anything else as "?". */
static void list_file(const char *name)
{
	char *end = listed + strlen(listed);

	if (strncmp(name, "20260101T", 9) || strlen(name) < 33)
		sprintf(end, " ?");
	else
		sprintf(end, " %.4s-%.*s", name + 11, (int)strlen(name) - 33, name + 21);
}

static const char *listing(void)
{
	memset(listed, 0, sizeof(listed));
	visit_files(list_file);
	return listed + 1;
}

static void remove_file(const char *name)
{
	remove(in_dir(name));
}

static int set_up(void **state)
{
	snprintf(dir, sizeof(dir), "%s/bloodtest-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	recorder = (struct recorder){
		.least = SEVERITY_WARNING, .before = 2, .again_ns = SECONDS(100),
	};
	log_file = open_memstream(&logged, &logged_size);
	return !mkdtemp(dir) || store_open(&recorder.store, dir, 1 << 30);
}

static int tear_down(void **state)
{
	recorder_forget(&recorder);
	store_close(&recorder.store);
	fclose(log_file);
	free(logged);
	visit_files(remove_file);
	return rmdir(dir);
}

/* With a @culprit, it has the one finding "zombies", as the test says it should be. */
static struct report *report_at(int second, const char *culprit, enum severity severity)
{
	struct container *made = fake_container();
	struct findings *findings;
	struct report *report;

	made->header.start_ns += SECONDS(second);
	made->header.end_ns += SECONDS(second);
	made->header.realtime_ns = NEW_YEAR_NS + SECONDS(second);
	fake_cpu(made, 0, MS(100));
	fake_process(made, 1, 0, "init", MS(100));
	report = report_new(fake_load(made), &settings.request.scope);

	findings = (struct findings *)report->findings;
	findings->count = !!culprit;
	findings->list = arena_alloc(report->checkup->arena, 1, sizeof(*findings->list));
	findings->list[0] = (struct finding){
		.id = FINDING_ZOMBIES, .severity = severity, .nr_culprits = 1,
		.summary = arena_printf(report->checkup->arena, "%s did it.", culprit ?: ""),
		.culprits = { { .pid = 4242, .comm = culprit } },
	};
	return report;
}

static void add(int second, const char *culprit, enum severity severity)
{
	struct report *report = report_at(second, culprit, severity);

	recorder_add(&recorder, report, log_file);
	free_report(report);
}

static void add_healthy(int from, int to)
{
	while (from <= to)
		add(from++, NULL, SEVERITY_NOTE);
}

/* Saves one directly. Its name lasts until the next call. */
static const char *save_at(int second)
{
	struct report *report = report_at(second, NULL, SEVERITY_NOTE);
	static struct kept kept;

	kept = (struct kept){ .tag = "a" };
	container_serialize(report->checkup->container, &kept.bytes);
	store_save(&recorder.store, &kept, 1);
	buffer_free(&kept.bytes);
	free_report(report);
	return kept.name;
}

static u64 size_of(const char *name)
{
	struct stat status;

	assert_int_equal(stat(in_dir(name), &status), 0);
	return status.st_size;
}

static void read_back(const char *name)
{
	struct checkup *checkup = checkup_load(container_read(in_dir(name)), NULL);

	assert_non_null(checkup);
	checkup_free(checkup);
}

static void a_finding_is_saved_with_those_before_it(void **state)
{
	add_healthy(0, 9);
	assert_string_equal(listing(), "");
	assert_int_equal(recorder.nr_recent, 3);

	add(10, "a\n\033[2Jb", SEVERITY_WARNING);
	assert_string_equal(listing(), "0008-before 0009-before 0010-zombies");
	visit_files(read_back);
	assert_contains(logged, " warning zombies: a\\n\\x1b[2Jb did it.\n");
	assert_contains(logged, "/20260101T000010.000Z-zombies-");
	assert_contains(logged, ".bt and 2 before it\n");
}

static void a_lasting_finding_is_saved_when_worse_and_now_and_again(void **state)
{
	recorder.before = 0;
	for (int second = 0; second <= 160; second++)
		add(second, "sh",
		    second == 50 || second == 52 ? SEVERITY_CRITICAL : SEVERITY_WARNING);
	assert_string_equal(listing(), "0000-zombies 0050-zombies 0230-zombies");
}

static void culprits_that_take_turns_do_not_flood(void **state)
{
	recorder.before = 0;
	for (int second = 0; second < 25; second++)
		add(second, second % 2 ? "odd" : "even", SEVERITY_WARNING);
	assert_string_equal(listing(), "0000-zombies 0011-zombies 0022-zombies");
}

static void no_checkup_is_saved_twice(void **state)
{
	add(0, "sh", SEVERITY_WARNING);
	add_healthy(1, 1);
	add(2, "sh", SEVERITY_CRITICAL);
	assert_string_equal(listing(), "0000-zombies 0001-before 0002-zombies");
	assert_int_equal(recorder.nr_saved, 3);
}

static void a_note_is_saved_only_if_asked(void **state)
{
	recorder.before = 0;
	add(0, "sh", SEVERITY_NOTE);
	recorder.least = SEVERITY_NOTE;
	add(1, "sh", SEVERITY_NOTE);
	assert_string_equal(listing(), "0001-zombies");
}

static void the_oldest_make_room(void **state)
{
	recorder.store.limit = 3 * size_of(save_at(10));
	save_at(11);
	save_at(12);
	assert_string_equal(listing(), "0010-a 0011-a 0012-a");
	save_at(13);
	assert_string_equal(listing(), "0011-a 0012-a 0013-a");

	/* The clock was set back. */
	save_at(5);
	assert_string_equal(listing(), "0005-a 0012-a 0013-a");
}

static void a_small_limit_keeps_the_finding_first(void **state)
{
	recorder.store.limit = 2 * size_of(save_at(0));
	add_healthy(1, 4);
	add(5, "sh", SEVERITY_WARNING);
	assert_string_equal(listing(), "0004-before 0005-zombies");
	assert_contains(last_failure(), "--max-size");
	assert_int_equal(recorder.nr_errors, 1);

	recorder.store.limit = 100;
	assert_string_equal(save_at(6), "");
	assert_string_equal(listing(), "0004-before 0005-zombies");
}

static void other_files_are_neither_counted_nor_removed(void **state)
{
	char name[STORE_NAME_SIZE], other[2 * STORE_NAME_SIZE];
	int fd;

	/* One that was renamed to keep it, and a link to it under its old name. */
	memcpy(name, save_at(0), sizeof(name));
	snprintf(other, sizeof(other), "keep-%s", name);
	assert_int_equal(rename(in_dir(name), in_dir(other)), 0);
	assert_int_equal(symlink(other, in_dir(name)), 0);
	/* A real checkup, a directory, a pipe and a large file, under names like ours. */
	assert_int_equal(link(in_dir(other), in_dir("20260101T000000.000Z-b-01234567.bt")), 0);
	assert_int_equal(mkdir(in_dir("20260101T000000.000Z-c-01234567.bt"), 0700), 0);
	assert_int_equal(mkfifo(in_dir("20260101T000000.000Z-d-01234567.bt"), 0600), 0);
	fd = creat(in_dir("20260101T000000.000Z-e-00000000.bt"), 0600);
	assert_int_equal(ftruncate(fd, 1 << 24), 0);
	close(fd);

	recorder.store.limit = 2 * size_of(other);
	for (int second = 1; second <= 4; second++)
		save_at(second);
	assert_string_equal(listing(), "0000-a 0000-b 0000-c 0000-d 0000-e 0003-a 0004-a ?");
}

static void a_failed_save_costs_no_file(void **state)
{
	struct rlimit before, small;

	recorder.store.limit = size_of(save_at(0));
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &before);
	small = (struct rlimit){ recorder.store.limit / 2, before.rlim_max };
	setrlimit(RLIMIT_FSIZE, &small);
	add(1, "sh", SEVERITY_WARNING);
	setrlimit(RLIMIT_FSIZE, &before);
	clearerr(stderr);

	assert_string_equal(listing(), "0000-a");
	visit_files(read_back);
	assert_int_equal(recorder.nr_errors, 1);
	assert_contains(logged, "sh did it.");
	assert_lacks(logged, "saved");
}

static void a_directory_serves_one_watch(void **state)
{
	struct store second;

	assert_int_equal(store_open(&second, dir, 1), -1);
	assert_contains(last_failure(), "another bloodtest watch");
	assert_int_equal(store_open(&second, in_dir("no/such"), 1), -1);
	assert_contains(last_failure(), "No such file or directory");
}

static void the_textfile_remembers_a_finding_that_is_over(void **state)
{
	struct textfile textfile = {};
	struct buffer text = {};

	assert_int_equal(textfile_open(&textfile, dir), 0);
	for (int second = 0; second < 4; second++) {
		struct report *report = report_at(second, second < 2 ? "sh" : NULL,
						  SEVERITY_WARNING);

		textfile_count(&textfile, report);
		assert_int_equal(textfile_write(&textfile, report, NULL), 0);
		free_report(report);
	}
	assert_string_equal(listing(), "?");
	assert_int_equal(buffer_read_file(&text, AT_FDCWD, in_dir("bloodtest.prom")), 0);
	assert_lacks(text.data, "\nbloodtest_finding{");
	assert_contains(text.data, " counter\nbloodtest_watch_checkups_total 4\n");
	assert_contains(text.data, "_findings_total{finding=\"zombies\"} 2\n");
	assert_contains(text.data, "_findings_total{finding=\"oom-kill\"} 0\n");
	assert_contains(text.data, "_seconds{finding=\"zombies\",culprit=\"sh\"} 1767225602\n");
	buffer_free(&text);
}

static void bad_sizes_are_refused(void **state)
{
	static const char * const bad[] = {
		"", "M", "-1", "1MM", "1,5G", "1e9", "65535", "63K", "9999999T",
		"99999999999999999999",
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(cli_set("max-size", bad[i]), -1);
	assert_int_equal(cli_set("max-size", "65536"), 0);
	assert_int_equal(cli_set("max-size", "64K"), 0);
	assert_int_equal(cli_set("max-size", "2T"), 0);
	assert_true(read_size("1.5G") == 3 << 29 && read_size(" 20 MB ") == 20 << 20);
	assert_true(read_size("64kiB") == 65536 && read_size("512b") == 512);
}

#define WATCH_TEST(test)	cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest watch[] = {
		WATCH_TEST(a_finding_is_saved_with_those_before_it),
		WATCH_TEST(a_lasting_finding_is_saved_when_worse_and_now_and_again),
		WATCH_TEST(culprits_that_take_turns_do_not_flood),
		WATCH_TEST(no_checkup_is_saved_twice),
		WATCH_TEST(a_note_is_saved_only_if_asked),
		WATCH_TEST(the_oldest_make_room),
		WATCH_TEST(a_small_limit_keeps_the_finding_first),
		WATCH_TEST(other_files_are_neither_counted_nor_removed),
		WATCH_TEST(a_failed_save_costs_no_file),
		WATCH_TEST(a_directory_serves_one_watch),
		WATCH_TEST(the_textfile_remembers_a_finding_that_is_over),
		cmocka_unit_test(bad_sizes_are_refused),
	};

	return cmocka_run_group_tests(watch, NULL, NULL);
}
