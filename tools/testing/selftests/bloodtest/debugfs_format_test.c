// SPDX-License-Identifier: GPL-2.0
/* That bin_format, bin and str tell one story, and how long each keeps it. */
#include "debugfs.h"

static char *format_header(int size)
{
	return text("%s-endian\npage_size:%d\nsize:%d\n",
		    htobe16(1) == 1 ? "big" : "little", getpagesize(), size);
}

TEST_F(bloodtest, layouts_do_not_drift)
{
	bool io = exists("/proc/self/io");

	EXPECT_STREQ(text("%s%s", format_header(32),
			  "pc format:u64 unsigned offset:0 size:8\n"
			  "is_user format:u8 unsigned offset:8 size:1\n"
			  "oom_score_adj format:s16 signed offset:10 size:2\n"
			  "comm format:char[] signed offset:12 size:16\n"),
		     read_file(PERF "bin_format"));
	EXPECT_STREQ(text("%s%s%s", format_header(io ? 64 : 40),
			  "status format:u8 unsigned offset:0 size:1\n"
			  "pid format:pid_t signed offset:4 size:4\n"
			  "comm format:char[] signed offset:8 size:16\n"
			  "utime format:u64 unsigned offset:24 size:8\n"
			  "stime format:u64 unsigned offset:32 size:8\n", !io ? "" :
			  "read_bytes format:u64 unsigned offset:40 size:8\n"
			  "write_bytes format:u64 unsigned offset:48 size:8\n"
			  "cancelled_write_bytes format:u64 unsigned offset:56 size:8\n"),
		     read_file(TASK "bin_format"));
}

static char *escaped_comm(const struct records *records, long index)
{
	char *escaped = calloc(16, 4), *end = escaped;

	for (unsigned char *c = (unsigned char *)comm_in(records, index); *c; c++)
		end += sprintf(end, *c < 0x20 || *c == 0x7f || *c == '\\' ? "\\x%02x" : "%c", *c);
	return escaped;
}

/* Steps over what must come next in a text. */
static void take(char **at, const char *expected)
{
	if (strncmp(*at, expected, strlen(expected)))
		die("bin says\n%s\nand str says\n%.200s", expected, *at);
	*at += strlen(expected);
}

static void take_task(char **at, const struct records *tasks, long i)
{
	static const char * const names[16] = {
		[INSERT] = "INSERT", [PULLOUT] = "PULLOUT", [EXIT] = "EXIT"
	};
	int status = number_in(tasks, i, "status");

	take(at, text("comm:%s pid:%lld\n", escaped_comm(tasks, i), number_in(tasks, i, "pid")));
	take(at, text("status:%sPROCESS_%s\n", status & 1 ? "PROCESS_ERROR | " : "",
		      names[status & 14] ?: "?"));
	take(at, text("utime:%lld stime:%lld\n", number_in(tasks, i, "utime"),
		      number_in(tasks, i, "stime")));
	if (strstr(tasks->format, "read_bytes"))
		take(at, text("read_bytes:%lld write_bytes:%lld cancelled_write_bytes:%lld\n",
			      number_in(tasks, i, "read_bytes"), number_in(tasks, i, "write_bytes"),
			      number_in(tasks, i, "cancelled_write_bytes")));
	take(at, "\n");
}

static void take_sample(char **at, const struct records *samples, long i)
{
	bool user = number_in(samples, i, "is_user");
	char *pc = text("[0x%llx]\n", number_in(samples, i, "pc"));
	char *end;

	take(at, text("%c %s\t\t%lld\t", user ? 'u' : 'k', escaped_comm(samples, i),
		      number_in(samples, i, "oom_score_adj")));
	end = strchrnul(*at, '\n') + 1 - strlen(pc);
	/* The symbol is not in bin. */
	if (!user && end <= *at)
		die("no symbol in %.100s", *at);
	if (!user)
		*at = end;
	take(at, pc);
}

/* Unused bytes are zero, and a read gives what is mapped, up to the last record. */
static void expect_pages(struct __test_metadata *_metadata, struct records *records, char *bin)
{
	size_t used = 0, size;
	char *data = read_rest(open_file(bin, O_RDONLY), &size);

	EXPECT_EQ((records->number + records->per_page - 1) / records->per_page, records->nr_pages);
	if (records->number)
		used = record_at(records, records->number - 1) + records->size - records->pages;
	/* A full page comes whole. */
	if (records->number % records->per_page == 0)
		used = records->nr_pages * records->page_size;
	ASSERT_EQ(used, size);
	EXPECT_EQ(0, memcmp(data, records->pages, size));
	EXPECT_TRUE(all_zero(records->pages + used, records->nr_pages * records->page_size - used));
}

static void expect_agreement(struct __test_metadata *_metadata)
{
	struct records records = map_tasks();
	char *at = read_file(TASK "str");

	ASSERT_LT(0, records.number);
	expect_pages(_metadata, &records, TASK "bin");
	for (long i = 0; i < records.number; i++)
		take_task(&at, &records, i);
	EXPECT_STREQ("", at);

	at = read_file(PERF "str");
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		records = map_samples(cpu);
		expect_pages(_metadata, &records, text(PERF "cpu%d/bin", cpu));
		take(&at, text("cpu%d\n", cpu));
		for (long i = 0; i < records.number; i++)
			take_sample(&at, &records, i);
		take(&at, "\n");
	}
	EXPECT_STREQ("", at);
}

static long run_a_process(void)
{
	run_light_tasks(1, LIGHT_PROCESS);
	return 0;
}

TEST_F(bloodtest, bin_does_not_disagree_with_str)
{
	record_tasks();
	set(PERF "on", 1);
	spawn_spinner("spinner", 0);
	spawn_crowd(100, LIGHT_PROCESS);
	run_around(run_a_process);
	EXPECT_LT(1, map_tasks().nr_pages);
	EXPECT_LT(0, map_samples(0).number);
	expect_agreement(_metadata);
}

TEST_F(bloodtest, comm_does_not_forge_lines)
{
	char *escaped = "a\\x0acpu9\\x09\\x1b\\x5c\\x7f \xc3\xa9";
	pid_t pid = spawn_spinner("a\ncpu9\t\x1b\\\x7f \xc3\xa9", 0);

	spawn_sleeper("");
	spawn_sleeper("fifteen_letters");
	record_tasks();
	set(PERF "on", 1);
	run();
	EXPECT_NE(NULL, strstr(read_file(TASK "str"), text("\ncomm:%s pid:%d\n", escaped, pid)));
	EXPECT_NE(NULL, strstr(read_file(PERF "str"), text("\nu %s\t\t", escaped)));
	expect_agreement(_metadata);
}

TEST_F(bloodtest, full_buffer_is_not_read_past_its_end)
{
	struct records tasks, samples;
	char byte;

	spawn_crowd(getpagesize() / 32, LIGHT_PROCESS);
	spawn_spinner("spinner", 0);
	set(PERF "perf_freq", getpagesize() / 4);
	set(TASK "rec_max", 1);
	set(PERF "rec_max", 1);
	set(TASK "on", 1);
	set(PERF "on", 1);
	run();
	tasks = map_tasks();
	samples = map_samples(0);
	EXPECT_EQ(tasks.per_page, tasks.number);
	EXPECT_EQ(samples.per_page, samples.number);
	EXPECT_LT(0, tasks.drop);
	EXPECT_LT(0, samples.drop);
	expect_agreement(_metadata);
	EXPECT_EQ(0, pread(open_file(TASK "bin", O_RDONLY), &byte, 1, tasks.page_size));
	EXPECT_EQ(0, pread(open_file(TASK "bin", O_RDONLY), &byte, 1, 1LL << 40));
}

TEST_F(bloodtest, earlier_run_leaves_no_records)
{
	long more;

	record_tasks();
	set(PERF "on", 1);
	spawn_spinner("spinner", 0);
	run();
	more = map_samples(0).number;
	set(PERF "perf_freq", 10);
	run();
	EXPECT_WITHIN(1, map_samples(0).number, more - 1);
	expect_agreement(_metadata);
}

TEST_F(bloodtest, open_file_neither_blocks_nor_follows_a_run)
{
	static const char * const files[] = { TASK "str", TASK "bin", PERF "str", PERF "cpu0/bin" };
	size_t sizes[ARRAY_SIZE(files)], size;
	char *contents[ARRAY_SIZE(files)], byte;
	int fds[ARRAY_SIZE(files)];

	record_tasks();
	set(PERF "on", 1);
	spawn_spinner("spinner", 0);
	run();
	for (int i = 0; i < ARRAY_SIZE(files); i++) {
		contents[i] = read_rest(open_file(files[i], O_RDONLY), &sizes[i]);
		fds[i] = open_file(files[i], O_RDONLY);
		ASSERT_EQ(1, read(fds[i], &byte, 1));
	}

	/* A spinner's samples can be the very same twice, so make the runs differ. */
	spawn_sleeper("newcomer");
	set(PERF "perf_freq", 10);
	run();
	for (int i = 0; i < ARRAY_SIZE(files); i++) {
		char *kept = read_rest(fds[i], &size);

		ASSERT_EQ(sizes[i] - 1, size);
		EXPECT_EQ(0, memcmp(contents[i] + 1, kept, size));
		kept = read_rest(open_file(files[i], O_RDONLY), &size);
		EXPECT_TRUE(size != sizes[i] || memcmp(contents[i], kept, size));
	}
	/* Nor do they hold up their own removal. */
	set(TASK "on", 0);
	set(PERF "on", 0);
}

TEST_F(bloodtest, mapped_pages_are_not_freed_or_reused)
{
	struct records tasks;
	char *copy;
	size_t size;

	record_tasks();
	run();
	tasks = map_tasks();
	copy = read_rest(open_file(TASK "bin", O_RDONLY), &size);
	ASSERT_LT(0, size);

	set(TASK "rec_max", 500);
	run();
	set(TASK "on", 0);
	memset(map_memory(16 * MIB, MAP_PRIVATE), 0xff, 16 * MIB);
	EXPECT_EQ(0, memcmp(copy, tasks.pages, size));
}

TEST_F(bloodtest, mapping_is_never_writable_or_too_long)
{
	size_t page = getpagesize(), size;
	struct records tasks;
	int fd;

	record_tasks();
	run();
	tasks = map_tasks();
	size = tasks.nr_pages * page;
	fd = open_file(TASK "bin", O_RDONLY);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
	EXPECT_EQ(EACCES, errno_of(mprotect(tasks.pages, page, PROT_READ | PROT_WRITE)));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 64 * MIB, PROT_READ, MAP_SHARED, fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, page, PROT_READ, MAP_SHARED, fd, 64 * MIB));
	EXPECT_EQ(MAP_FAILED, mremap(tasks.pages, size, size + page, MREMAP_MAYMOVE));
	EXPECT_EQ(0, memcmp(tasks.pages + size - page,
			    (void *)must(mmap(NULL, page, PROT_READ, MAP_SHARED, fd, size - page)),
			    page));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, PERF);
}
