/* SPDX-License-Identifier: GPL-2.0 */
/* Checkups through /dev/bloodtest, and a reader that finds every field by its name. */
#ifndef SELFTESTS_BLOODTEST_DEVICE_H
#define SELFTESTS_BLOODTEST_DEVICE_H

#include <linux/bloodtest.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/ioctl.h>

#include "children.h"
#include "sandbox.h"

#define DEVICE "/dev/bloodtest"

static inline int open_device(void)
{
	return open_file(DEVICE, O_RDONLY);
}

static inline struct bloodtest_start accounting(void)
{
	return (struct bloodtest_start){ .size = sizeof(struct bloodtest_start) };
}

/* Samples by the CPU clock. */
static inline struct bloodtest_start profiling(int hz)
{
	static const struct bloodtest_event cpu_clock = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
	};
	struct bloodtest_start request = accounting();

	request.flags = BLOODTEST_START_FREQ;
	request.sample_event = (uintptr_t)&cpu_clock;
	request.sample_period = hz;
	request.event_size = sizeof(cpu_clock);
	return request;
}

/* Returns 0 or an errno. */
static inline int try_start(int fd, struct bloodtest_start request)
{
	return errno_of(ioctl(fd, BLOODTEST_IOC_START, &request));
}

static inline int start_with(struct bloodtest_start request)
{
	int fd = open_device();

	errno = try_start(fd, request);
	if (errno)
		die("START: %m");
	return fd;
}

static inline int start(void)
{
	return start_with(accounting());
}

/* Ends the window, and returns the mapped result. The descriptor stays open. */
static inline struct bloodtest_header *finish_and_map(int fd)
{
	__u64 size;

	must(ioctl(fd, BLOODTEST_IOC_FINISH, &size));
	return (void *)must(mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0));
}

static inline struct bloodtest_header *finish(int fd)
{
	struct bloodtest_header *result = finish_and_map(fd);

	close(fd);
	return result;
}

static inline long long window_ns(struct bloodtest_header *result)
{
	return result->end_ns - result->start_ns;
}

static inline void *part_of(struct bloodtest_header *result, __u64 offset, __u64 size)
{
	if (offset > result->size || size > result->size - offset)
		die("%llu bytes at %llu are outside a result of %llu", size, offset, result->size);
	return (char *)result + offset;
}

static inline struct bloodtest_stream_desc *stream_at(struct bloodtest_header *result, int index)
{
	return part_of(result, result->streams_offset + index * result->stream_size,
		       sizeof(struct bloodtest_stream_desc));
}

/* Returns NULL if there is none. @cpu is -1 for a stream of the whole machine. */
static inline struct bloodtest_stream_desc *find_stream(struct bloodtest_header *result,
							const char *name, int cpu)
{
	for (int i = 0; i < result->nr_streams; i++) {
		struct bloodtest_stream_desc *stream = stream_at(result, i);

		if (!strncmp(stream->name, name, sizeof(stream->name)) && stream->cpu == cpu)
			return stream;
	}
	return NULL;
}

static inline struct bloodtest_stream_desc *stream_of(struct bloodtest_header *result,
						      const char *name)
{
	struct bloodtest_stream_desc *stream = find_stream(result, name, -1);

	if (!stream)
		die("no stream %s", name);
	return stream;
}

struct record {
	struct bloodtest_header *result;
	struct bloodtest_stream_desc *stream;
	__u64 index;
};

static inline struct record first_record(struct bloodtest_header *result, const char *name)
{
	return (struct record){ result, stream_of(result, name), 0 };
}

#define for_each_record(each, result, name) \
	for (struct record each = first_record(result, name); \
	     each.index < each.stream->count; each.index++)

static inline char *bytes_of(struct record record)
{
	struct bloodtest_stream_desc *stream = record.stream;
	__u64 offset = record.index * stream->record_size;

	if (record.index >= stream->count)
		die("%s has no record %llu", stream->name, record.index);
	if (stream->block_size) {
		__u64 per_block = stream->block_size / stream->record_size;

		offset = record.index / per_block * stream->block_size +
			 record.index % per_block * stream->record_size;
	}
	return part_of(record.result, stream->data_offset + offset, stream->record_size);
}

static inline struct bloodtest_field_desc *field_at(struct record record, int index)
{
	__u64 offset = record.stream->fields_offset + index * record.result->field_size;

	return part_of(record.result, offset, sizeof(struct bloodtest_field_desc));
}

static inline struct bloodtest_field_desc *field_of(struct record record, const char *name)
{
	for (int i = 0; i < record.stream->nr_fields; i++) {
		struct bloodtest_field_desc *field = field_at(record, i);

		if (field->name[0] == name[0] && !strncmp(field->name, name, sizeof(field->name)))
			return field;
	}
	die("%s has no field %s", record.stream->name, name);
}

static inline long long get(struct record record, const char *name)
{
	struct bloodtest_field_desc *field = field_of(record, name);
	bool is_signed = field->type == BLOODTEST_TYPE_SIGNED;
	void *at = bytes_of(record) + field->offset;

	switch (field->size) {
	case 1:
		return is_signed ? (__s64)(*(__s8 *)at) : *(__u8 *)at;
	case 2:
		return is_signed ? (__s64)(*(__s16 *)at) : *(__u16 *)at;
	case 4:
		return is_signed ? (__s64)(*(__s32 *)at) : *(__u32 *)at;
	case 8:
		return *(__s64 *)at;
	}
	die("%s is no number", name);
}

/* A field of characters, or the string that it points to; "" for none. */
static inline char *get_text(struct record record, const char *name)
{
	struct bloodtest_field_desc *field = field_of(record, name);
	struct record string;
	char *copy;

	if (field->type == BLOODTEST_TYPE_CHARS)
		return strndup(bytes_of(record) + field->offset, field->size * field->count);
	if (field->type != BLOODTEST_TYPE_TEXT)
		die("%s is no text", name);
	string = first_record(record.result, "strings");
	string.index = get(record, name);
	if (!string.index)
		return "";
	for (copy = ""; *bytes_of(string); string.index++)
		copy = text("%s%c", copy, *bytes_of(string));
	return copy;
}

/* How many records of a stream have that value in the field @key. */
static inline long long count_where(struct bloodtest_header *result, const char *name,
				    const char *key, long long value)
{
	long long count = 0;

	for_each_record(record, result, name)
		count += get(record, key) == value;
	return count;
}

/* The one record that has it. */
static inline struct record only(struct bloodtest_header *result, const char *name,
				 const char *key, long long value)
{
	long long count = count_where(result, name, key, value);
	struct record record = first_record(result, name);

	if (count != 1)
		die("%lld records in %s have %s %lld", count, name, key, value);
	while (get(record, key) != value)
		record.index++;
	return record;
}

static inline struct record thread_of(struct bloodtest_header *result, pid_t tid)
{
	return only(result, "threads", "tid", tid);
}

static inline struct record process_of(struct bloodtest_header *result, pid_t pid)
{
	return only(result, "processes", "pid", pid);
}

/* A figure of a process: the sum over its threads. */
static inline long long total_of(struct bloodtest_header *result, pid_t pid, const char *name)
{
	long long total = 0;

	for_each_record(thread, result, "threads")
		total += get(thread, "pid") == pid ? get(thread, name) : 0;
	return total;
}

/* The flags that tell of a task's life; others depend on where the ticks fell. */
static inline int life_of(struct record task)
{
	return get(task, "flags") & (BLOODTEST_TASK_BORN | BLOODTEST_TASK_EXITED |
				     BLOODTEST_TASK_ZOMBIE | BLOODTEST_TASK_EXECED |
				     BLOODTEST_TASK_NO_BASELINE);
}

/* Makes the calling thread exec a program that burns some CPU time between stops. */
static inline void exec_and_burn(int ms)
{
	must(execl(beside_test("after_exec"), "after_exec", text("%d", ms), NULL));
}

static inline void wait_for_stop(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, WUNTRACED));
	if (!WIFSTOPPED(status))
		die("pid %d ended with status %#x", pid, status);
	wait_for_state(pid, 'T');
}

#endif
