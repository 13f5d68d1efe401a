// SPDX-License-Identifier: GPL-2.0
/* A result's layout, how it can be read, and that it is its caller's alone. */
#include "debugfs.h"
#include "device.h"

TEST_F(bloodtest, header_is_not_wrong)
{
	long long before = now(), real_before = clock_ns(CLOCK_REALTIME), started, ending;
	long long memory = read_key("/proc/meminfo", "MemTotal:") * KIB / 4;
	struct bloodtest_header *result;
	struct timespec tick;
	int fd = start();

	started = now();
	sleep_for(20 * MS);
	ending = now();
	result = finish(fd);
	EXPECT_WITHIN(before, result->start_ns, started);
	EXPECT_WITHIN(ending, result->end_ns, now());
	EXPECT_WITHIN(real_before, result->realtime_ns, clock_ns(CLOCK_REALTIME) - 20 * MS);

	EXPECT_EQ(0, memcmp(BLOODTEST_MAGIC, result->magic, sizeof(result->magic)));
	EXPECT_EQ(BLOODTEST_BYTE_ORDER, result->byte_order);
	EXPECT_EQ(BLOODTEST_VERSION, result->version);
	EXPECT_EQ(sizeof(*result), result->header_size);
	EXPECT_EQ(getpagesize(), result->page_size);
	EXPECT_EQ(0, result->checksum);
	must(clock_getres(CLOCK_MONOTONIC_COARSE, &tick));
	EXPECT_WITHIN(tick.tv_nsec - US, result->tick_ns, tick.tv_nsec + US);
	if (memory > BLOODTEST_MAX_MEMORY)
		memory = BLOODTEST_MAX_MEMORY;
	EXPECT_WITHIN(memory - getpagesize(), result->memory_limit, memory);
	EXPECT_EQ(exists("/proc/self/io"), !!(result->flags & BLOODTEST_HAS_IO_BYTES));
	EXPECT_TRUE(result->flags & BLOODTEST_HAS_CGROUPS);
}

/* A result with several pages in its streams, and a profile. */
static int busy_checkup(void)
{
	int fd;

	spawn_spinner("spinner", 0);
	fd = start_with(profiling(500));
	run_light_tasks(100, LIGHT_PROCESS);
	sleep_for(100 * MS);
	return fd;
}

/* Zeroes in @copy the bytes that @at points to in @result. */
static void wipe(struct bloodtest_header *result, char *copy, void *at, size_t size)
{
	memset(copy + ((char *)at - (char *)result), 0, size);
}

static void wipe_record(struct record record, char *copy)
{
	for (int i = 0; i < record.stream->nr_fields; i++) {
		struct bloodtest_field_desc *field = field_at(record, i);
		char *at = bytes_of(record) + field->offset;
		size_t size = field->size * field->count;

		if (field->offset + size > record.stream->record_size)
			die("%s is outside its record", field->name);
		if (field->type == BLOODTEST_TYPE_CHARS && strcmp(record.stream->name, "strings"))
			size = strnlen(at, size);
		wipe(record.result, copy, at, size);
	}
}

TEST_F(bloodtest, no_undescribed_byte_is_set)
{
	struct bloodtest_header *result;
	size_t size;
	char *copy;

	/* The pages that are freed last are handed out first. */
	munmap(memset(map_memory(32 * MIB, MAP_PRIVATE), 0xa5, 32 * MIB), 32 * MIB);
	result = finish(busy_checkup());
	size = (result->size + getpagesize() - 1) & -getpagesize();
	copy = memcpy(malloc(size), result, size);

	wipe(result, copy, result, result->header_size);
	for (int i = 0; i < result->nr_streams; i++) {
		struct record record = { result, stream_at(result, i), 0 };

		wipe(result, copy, record.stream, result->stream_size);
		for (int j = 0; j < record.stream->nr_fields; j++)
			wipe(result, copy, field_at(record, j), result->field_size);
		for (; record.index < record.stream->count; record.index++)
			wipe_record(record, copy);
	}
	for (size_t at = 0; at < size; at++)
		if (copy[at])
			die("byte %zu is %#x, and in no field", at, copy[at]);
}

TEST_F(bloodtest, unasked_streams_are_not_there)
{
	static const char * const always[] = {
		"cpus", "threads", "processes", "cgroups", "walks", "strings",
	};
	struct bloodtest_header *result = finish(start());

	for (int i = 0; i < ARRAY_SIZE(always); i++) {
		EXPECT_LT(0, stream_of(result, always[i])->count);
		EXPECT_EQ(0, stream_of(result, always[i])->lost);
		EXPECT_EQ(0, stream_of(result, always[i])->flags);
	}
	EXPECT_EQ(ARRAY_SIZE(always), result->nr_streams);
}

TEST_F(bloodtest, read_does_not_differ_from_mmap)
{
	int fd = busy_checkup();
	struct bloodtest_header *result = finish_and_map(fd);
	char *data, piece[5003];
	size_t size;

	data = read_rest(fd, &size);
	ASSERT_EQ(result->size, size);
	EXPECT_EQ(0, memcmp(result, data, size));

	for (size_t at = 1; at < size; at += sizeof(piece)) {
		size_t expected = size - at < sizeof(piece) ? size - at : sizeof(piece);

		ASSERT_EQ(expected, pread(fd, piece, sizeof(piece), at));
		EXPECT_EQ(0, memcmp(data + at, piece, expected));
	}
	EXPECT_EQ(0, pread(fd, piece, 1, size));
	EXPECT_EQ(0, pread(fd, piece, 1, 1LL << 40));
	EXPECT_EQ(EFAULT, errno_of(pread(fd, result, 1, 0)));

	for (size_t at = 0, page = getpagesize(); at + page <= size; at += page) {
		void *mapped = (void *)must(mmap(NULL, page, PROT_READ, MAP_SHARED, fd, at));

		EXPECT_EQ(0, memcmp(data + at, mapped, page));
	}
}

TEST_F(bloodtest, mapping_is_never_writable_or_too_long)
{
	int fd = open_file(DEVICE, O_RDWR), memory = open_file("/proc/self/mem", O_RDWR);
	size_t page = getpagesize(), size;
	struct bloodtest_header *result;

	ASSERT_EQ(0, try_start(fd, accounting()));
	result = finish_and_map(fd);
	size = (result->size + page - 1) & -page;

	EXPECT_EQ(MAP_FAILED, mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
	EXPECT_EQ(EACCES, errno_of(mprotect(result, page, PROT_READ | PROT_WRITE)));
	EXPECT_EQ(EACCES, errno_of(mprotect(result, page, PROT_READ | PROT_EXEC)));
	EXPECT_EQ(-1, pwrite(memory, "x", 1, (uintptr_t)result));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, size + 1, PROT_READ, MAP_SHARED, fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, page, PROT_READ, MAP_SHARED, fd, size));
	EXPECT_EQ(MAP_FAILED, mremap(result, size, size + page, MREMAP_MAYMOVE));
	EXPECT_EQ(0, memcmp(BLOODTEST_MAGIC, result->magic, sizeof(result->magic)));
}

TEST_F(bloodtest, mapping_does_not_die_with_the_descriptor)
{
	int fd = busy_checkup();
	struct bloodtest_header *result = finish_and_map(fd);
	size_t size;
	char *copy = read_rest(fd, &size);
	pid_t pid;

	close(fd);
	for (int i = 0; i < 4; i++)
		munmap(finish(start()), 1);
	memset(map_memory(16 * MIB, MAP_PRIVATE), 0xff, 16 * MIB);
	EXPECT_EQ(0, memcmp(copy, result, size));

	pid = spawn("heir");
	if (!pid)
		_exit(!!memcmp(copy, result, size));
	EXPECT_EQ(0, reap(pid));
}

static pid_t run_process(void)
{
	pid_t pid = spawn("brief");

	if (!pid)
		_exit(0);
	reap(pid);
	return pid;
}

TEST_F(bloodtest, overlapping_checkups_do_not_mix)
{
	enum { COUNT = BLOODTEST_MAX_CHECKUPS };
	struct bloodtest_header *results[COUNT];
	pid_t pids[2 * COUNT];
	int fds[COUNT];

	/* Checkup i sees the processes from i to i + COUNT - 1, and odd ones profile. */
	for (int i = 0; i < 2 * COUNT; i++) {
		if (i < COUNT)
			fds[i] = start_with(i % 2 ? profiling(50) : accounting());
		else
			results[i - COUNT] = finish(fds[i - COUNT]);
		pids[i] = run_process();
	}
	for (int i = 0; i < COUNT; i++) {
		EXPECT_EQ(i % 2, !!find_stream(results[i], "samples", 0));
		for (int j = 0; j < 2 * COUNT; j++) {
			int expected = j >= i && j < i + COUNT;

			EXPECT_EQ(expected, count_where(results[i], "threads", "tid", pids[j]));
			EXPECT_EQ(expected, count_where(results[i], "processes", "pid", pids[j]));
		}
	}
}

static struct bloodtest_header *inner;

static long checkup_around_a_process(void)
{
	int fd = start_with(profiling(50));
	pid_t pid = run_process();

	inner = finish(fd);
	return pid;
}

TEST_F(bloodtest, debugfs_run_does_not_get_in_the_way)
{
	struct records tasks;
	pid_t pid;
	int fd;

	if (!exists(DEBUGFS))
		SKIP(return, "needs debugfs");
	record_tasks();
	set(PERF "on", 1);
	fd = start();
	pid = run_around(checkup_around_a_process);
	tasks = map_tasks();
	EXPECT_LE(0, find_task(&tasks, pid, EXIT));
	EXPECT_EQ(1, count_where(inner, "threads", "tid", pid));
	EXPECT_EQ(1, count_where(finish(fd), "threads", "tid", pid));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, DEVICE);
}
