/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The debugfs files, read as by a program that has none of the kernel's
 * headers: all that it knows of a record comes from bin_format.
 */
#ifndef SELFTESTS_BLOODTEST_DEBUGFS_H
#define SELFTESTS_BLOODTEST_DEBUGFS_H

#include <stdint.h>

#include "children.h"
#include "sandbox.h"

#define DEBUGFS		"/sys/kernel/debug/bloodtest/"
#define PERF		DEBUGFS "perf/"
#define TASK		DEBUGFS "task/"

enum { INSERT = 2, PULLOUT = 4, EXIT = 8 };

/* Runs a checkup, and returns its table. */
static inline char *run(void)
{
	return read_file(DEBUGFS "test");
}

/* A run in a child, whose exit code is the errno of its read. */
struct reader {
	pid_t pid;
	char *table;
};

static inline void interrupt_only(int signal)
{
}

/* Returns once the reader sleeps: in its window, unless another has the turn. */
static inline struct reader start_reader(void)
{
	struct reader reader = { .table = map_memory(MIB, MAP_SHARED) };
	struct sigaction action = { .sa_handler = interrupt_only };
	int *reading = new_cue();

	reader.pid = spawn("reader");
	if (!reader.pid) {
		int fd = open_file(DEBUGFS "test", O_RDONLY);

		sigaction(SIGINT, &action, NULL);
		give(reading, 1);
		_exit(errno_of(read(fd, reader.table, MIB - 1)));
	}
	await(reading);
	wait_until(strchr("SZ", state_of(reader.pid)));
	return reader;
}

/* Waits for the end of the run. Returns whether the window was still open. */
static inline bool finish_reader(struct reader reader)
{
	bool in_time = state_of(reader.pid) == 'S';
	int status = reap(reader.pid);

	if (status)
		die("the run failed: %s", strerror(WEXITSTATUS(status)));
	return in_time;
}

/* Calls @work inside the window of a run, and returns what it returned. */
static inline long run_around(long (*work)(void))
{
	for (int i = 0; i < TRIES; i++) {
		struct reader reader = start_reader();
		long result = work();

		if (finish_reader(reader))
			return result;
	}
	die("the work never fitted into a window");
}

/* A recorder's last result, mapped. */
struct records {
	char *format, *pages;
	long page_size, size, per_page, number, nr_pages, drop;
};

/* @recorder has bin_format; @directory has the rest. */
static inline struct records map_records(const char *recorder, const char *directory)
{
	char *format = text("%sbin_format", recorder);
	struct records records = {
		.format = read_file(format),
		.page_size = read_key(format, "page_size:"),
		.size = read_key(format, "size:"),
		.number = read_number(text("%snumber", directory)),
		.nr_pages = read_number(text("%spage", directory)),
		.drop = read_number(text("%sdrop", directory)),
	};
	int fd = open_file(text("%sbin", directory), O_RDONLY);

	records.per_page = records.page_size / records.size;
	if (records.nr_pages)
		records.pages = (char *)must(mmap(NULL, records.nr_pages * records.page_size,
						  PROT_READ, MAP_SHARED, fd, 0));
	close(fd);
	return records;
}

static inline struct records map_tasks(void)
{
	return map_records(TASK, TASK);
}

static inline struct records map_samples(int cpu)
{
	return map_records(PERF, text(PERF "cpu%d/", cpu));
}

static inline char *record_at(const struct records *records, long index)
{
	return records->pages + index / records->per_page * records->page_size +
	       index % records->per_page * records->size;
}

struct layout {
	char sign[16];
	int offset, size;
};

static inline struct layout layout_of(const struct records *records, const char *name)
{
	struct layout layout;
	char key[64], *line;

	snprintf(key, sizeof(key), "\n%s format:", name);
	line = strstr(records->format, key);
	if (!line || sscanf(line, "%*s %*s %15s offset:%d size:%d", layout.sign, &layout.offset,
			    &layout.size) != 3)
		die("bin_format has no %s", name);
	return layout;
}

static inline long long number_in(const struct records *records, long index, const char *name)
{
	struct layout layout = layout_of(records, name);
	unsigned char *bytes = (unsigned char *)record_at(records, index) + layout.offset;
	bool big = !strncmp(records->format, "big-endian\n", 11);
	int spare = 64 - 8 * layout.size;
	uint64_t value = 0;

	for (int i = 0; i < layout.size; i++)
		value = value << 8 | bytes[big ? i : layout.size - 1 - i];
	return strcmp(layout.sign, "signed") ? value : (int64_t)(value << spare) >> spare;
}

static inline char *comm_in(const struct records *records, long index)
{
	struct layout layout = layout_of(records, "comm");

	return strndup(record_at(records, index) + layout.offset, layout.size);
}

static inline int count_comm(const struct records *records, const char *comm)
{
	int count = 0;

	for (long i = 0; i < records->number; i++)
		count += !strcmp(comm_in(records, i), comm);
	return count;
}

/* The index of a process's one record with that status, or -1. */
static inline long find_task(const struct records *tasks, pid_t pid, int status)
{
	long found = -1;

	for (long i = 0; i < tasks->number; i++) {
		if (number_in(tasks, i, "pid") != pid || number_in(tasks, i, "status") != status)
			continue;
		if (found >= 0)
			die("pid %d has two records of status %d", pid, status);
		found = i;
	}
	return found;
}

/* Turns the task recorder on, with room for any machine that the tests run on. */
static inline void record_tasks(void)
{
	set(TASK "rec_max", 100000);
	set(TASK "on", 1);
}

/* Puts the period in force until the test ends. */
static inline void set_period(long long period)
{
	/* Settings are put back last first, and the one written last is in force. */
	set(PERF "perf_freq", read_number(PERF "perf_freq"));
	set(PERF "perf_period", period);
}

#endif
