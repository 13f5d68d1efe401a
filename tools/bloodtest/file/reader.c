// SPDX-License-Identifier: GPL-2.0
/* Opening a container. This is the one place that does not trust its bytes. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "file/container.h"

struct reader {
	struct container *container;
	const u8 *data;
	u64 size;
	const char *name;
	/* Tables may overlap, so bound their sum: the work stays in line with the size. */
	u64 record_bytes;
	u64 field_bytes;
	u64 records;
	struct bloodtest_stream_desc previous;
	const struct bloodtest_field_desc *fields;	/* the previous stream's */
};

static void swap32(u32 *value)
{
	*value = __builtin_bswap32(*value);
}

static void swap64(__u64 *value)
{
	*value = __builtin_bswap64(*value);
}

static void swap_header(struct bloodtest_header *header)
{
	swap32(&header->byte_order);
	swap32(&header->version);
	swap64(&header->size);
	swap32(&header->header_size);
	swap32(&header->stream_size);
	swap32(&header->field_size);
	swap32(&header->nr_streams);
	swap64(&header->streams_offset);
	swap32(&header->page_size);
	swap32(&header->flags);
	swap64(&header->start_ns);
	swap64(&header->end_ns);
	swap64(&header->realtime_ns);
	swap64(&header->memory_limit);
	swap32(&header->checksum);
	swap32(&header->tick_ns);
}

static void swap_stream(struct bloodtest_stream_desc *desc)
{
	swap32(&desc->flags);
	swap32((u32 *)&desc->cpu);
	swap32(&desc->record_size);
	swap32(&desc->block_size);
	swap32(&desc->nr_fields);
	swap64(&desc->fields_offset);
	swap64(&desc->data_offset);
	swap64(&desc->count);
	swap64(&desc->lost);
}

static void swap_field(struct bloodtest_field_desc *desc)
{
	swap32(&desc->type);
	swap32(&desc->offset);
	swap32(&desc->size);
	swap32(&desc->count);
}

static int refuse(const struct reader *reader, const char *how)
{
	return fail("%s is damaged: %s. Use another copy, or take a new checkup", reader->name,
		    how);
}

static int too_large(const struct reader *reader, const char *what, u64 limit)
{
	return fail("%s is damaged or too large: it claims more than %llu %s", reader->name,
		    limit, what);
}

static bool inside(const struct reader *reader, u64 offset, u64 size)
{
	return offset <= reader->size && size <= reader->size - offset;
}

/* Needs nothing but the header, so that a wrong file is refused before it is read. */
static int read_header(struct reader *reader)
{
	struct bloodtest_header *header = &reader->container->header;

	if (!reader->size)
		return fail("%s is empty, not a checkup file", reader->name);
	if (memcmp(reader->data, BLOODTEST_MAGIC, min(reader->size, sizeof(header->magic) + 0ULL)))
		return fail("%s is not a checkup file; \"bloodtest record -o FILE\" makes one",
			    reader->name);
	if (reader->size < sizeof(*header))
		return refuse(reader, "it is cut short, within its header");

	memcpy(header, reader->data, sizeof(*header));
	reader->container->swapped = header->byte_order != BLOODTEST_BYTE_ORDER;
	if (reader->container->swapped)
		swap_header(header);
	if (header->byte_order != BLOODTEST_BYTE_ORDER)
		return refuse(reader, "its byte order is not known");
	if (header->version != BLOODTEST_VERSION)
		return fail("%s has format version %u, not %u: use a newer bloodtest",
			    reader->name, header->version, BLOODTEST_VERSION);
	if (header->size > CONTAINER_MAX_SIZE)
		return too_large(reader, "bytes", CONTAINER_MAX_SIZE);
	if (header->nr_streams > CONTAINER_MAX_STREAMS)
		return too_large(reader, "streams", CONTAINER_MAX_STREAMS);
	if (header->header_size < sizeof(*header) || header->header_size > header->size ||
	    header->stream_size < sizeof(struct bloodtest_stream_desc) ||
	    header->field_size < sizeof(struct bloodtest_field_desc))
		return refuse(reader, "the sizes in its header are impossible");
	return 0;
}

static u64 end_of(const struct bloodtest_field_desc *field)
{
	return field->offset + (u64)field->size * field->count;
}

/* Bytes that two numbers share could not be turned into another byte order. */
static bool overlaps(const struct bloodtest_field_desc *field,
		     const struct bloodtest_field_desc *earlier)
{
	for (; earlier < field; earlier++)
		if (max(field->offset, earlier->offset) < min(end_of(field), end_of(earlier)))
			return true;
	return false;
}

static int read_fields(struct reader *reader, const struct bloodtest_stream_desc *desc)
{
	struct container *container = reader->container;
	u64 stride = container->header.field_size, end = 0;
	struct bloodtest_field_desc *fields;

	/* The CPUs of a per-CPU stream can share a table. */
	if (reader->fields && desc->fields_offset == reader->previous.fields_offset &&
	    desc->nr_fields == reader->previous.nr_fields &&
	    desc->record_size == reader->previous.record_size)
		return 0;

	if (desc->nr_fields > CONTAINER_MAX_FIELDS)
		return too_large(reader, "fields in a stream", CONTAINER_MAX_FIELDS);
	reader->field_bytes += desc->nr_fields * stride;
	if (!inside(reader, desc->fields_offset, desc->nr_fields * stride) ||
	    reader->field_bytes > reader->size)
		return refuse(reader, "a table of fields does not fit in it");

	fields = arena_alloc(&container->arena, desc->nr_fields, sizeof(*fields));
	for (u32 i = 0; i < desc->nr_fields; i++) {
		struct bloodtest_field_desc *field = &fields[i];

		memcpy(field, reader->data + desc->fields_offset + i * stride, sizeof(*field));
		if (container->swapped)
			swap_field(field);
		if (end_of(field) > desc->record_size)
			return refuse(reader, "a field lies outside its record");
		if (field->offset < end && overlaps(field, fields))
			return refuse(reader, "two fields overlap");
		end = max(end, end_of(field));
	}
	reader->fields = fields;
	reader->previous = *desc;
	return 0;
}

static int check_records(struct reader *reader, const struct bloodtest_stream_desc *desc)
{
	u64 last = desc->count - 1, span;

	if (!desc->record_size || (desc->block_size && desc->block_size < desc->record_size))
		return refuse(reader, "the size of a record is impossible");
	if (!desc->count)
		return 0;
	if (desc->count > reader->size)
		return refuse(reader, "a stream does not fit in it");

	span = desc->count * desc->record_size;
	reader->record_bytes += span;
	if (desc->block_size) {
		u32 per_block = desc->block_size / desc->record_size;

		span = last / per_block * desc->block_size +
		       (last % per_block + 1) * desc->record_size;
	}
	if (!inside(reader, desc->data_offset, span) || reader->record_bytes > reader->size)
		return refuse(reader, "a stream does not fit in it");
	return 0;
}

static int read_strings(struct reader *reader, const struct bloodtest_stream_desc *desc)
{
	struct container *container = reader->container;
	const char *text, *end;

	container->lost_strings = desc->lost;
	if (!desc->count)
		return 0;
	if (container->nr_runs || desc->record_size != 1)
		return refuse(reader, "its strings are not one run of bytes");

	text = (const char *)reader->data + desc->data_offset;
	container->runs[container->nr_runs++] = (struct text_run){ text, 0, desc->count };
	for (end = text + desc->count; text < end; text++) {
		text = memrchr(text, '\0', min(end - text, (ptrdiff_t)CONTAINER_MAX_TEXT + 1));
		if (!text)
			return refuse(reader, "a string has no end, or is too long");
	}
	return 0;
}

static int read_stream(struct reader *reader, const void *from)
{
	struct bloodtest_stream_desc desc;
	struct stream *stream;

	memcpy(&desc, from, sizeof(desc));
	if (reader->container->swapped)
		swap_stream(&desc);
	if (check_records(reader, &desc) || read_fields(reader, &desc))
		return -1;
	if (!strncmp(desc.name, "strings", sizeof(desc.name)))
		return read_strings(reader, &desc);

	reader->records += desc.count;
	if (reader->records > CONTAINER_MAX_RECORDS)
		return too_large(reader, "records", CONTAINER_MAX_RECORDS);

	stream = container_append(reader->container);
	memcpy(stream->name, desc.name, sizeof(desc.name));
	stream->flags = desc.flags;
	stream->cpu = desc.cpu;
	stream->count = desc.count;
	stream->lost = desc.lost;
	stream->record_size = desc.record_size;
	stream->block_size = desc.block_size;
	stream->per_block = desc.block_size / desc.record_size;
	stream->nr_fields = desc.nr_fields;
	stream->fields = reader->fields;
	stream->data = reader->data + (desc.count ? desc.data_offset : 0);
	return 0;
}

static int read_streams(struct reader *reader)
{
	const struct bloodtest_header *header = &reader->container->header;
	u64 stride = header->stream_size;

	if (reader->size < header->size)
		return fail("%s is damaged: it is cut short, at %llu of %llu bytes. Copy it again",
			    reader->name, reader->size, (u64)header->size);
	reader->size = header->size;
	if (!inside(reader, header->streams_offset, header->nr_streams * stride))
		return refuse(reader, "its table of streams does not fit in it");
	for (u32 i = 0; i < header->nr_streams; i++) {
		if (read_stream(reader, reader->data + header->streams_offset + i * stride))
			return -1;
	}
	return 0;
}

struct container *container_open(const void *data, size_t size, const char *name)
{
	struct reader reader = {
		.container = container_new(), .data = data, .size = size, .name = name,
	};

	if (!read_header(&reader) && !read_streams(&reader))
		return reader.container;
	container_free(reader.container);
	return NULL;
}

struct container *container_map(int fd, size_t size)
{
	void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	struct container *container;

	if (data == MAP_FAILED) {
		fail("cannot map the kernel's result: %m");
		return NULL;
	}
	container = container_open(data, size, "the kernel's result");
	if (!container) {
		munmap(data, size);
		return NULL;
	}
	container->mapping = data;
	container->mapping_size = size;
	return container;
}

static int read_up_to(struct reader *reader, int fd, size_t limit)
{
	struct buffer *file = &reader->container->file;
	int error = buffer_read_fd(file, fd, limit);

	reader->data = (const u8 *)file->data;
	reader->size = file->size;
	return error ? fail("cannot read %s: %s", reader->name, strerror(-error)) : 0;
}

/* Read, not mapped: a file that shrank under a mapping would kill the tool. */
static int read_file(struct reader *reader, int fd)
{
	const struct bloodtest_header *header = &reader->container->header;

	if (read_up_to(reader, fd, sizeof(*header)) || read_header(reader) ||
	    read_up_to(reader, fd, header->size + 1))
		return -1;
	if (reader->size > header->size)
		return refuse(reader, "it goes on past its end");
	if (read_streams(reader))
		return -1;
	/* What another program copied straight from the device has no checksum. */
	if (!header->checksum && !container_find(reader->container, "checkup"))
		return 0;
	if (header->checksum != container_checksum(reader->data, reader->size))
		return refuse(reader, "its checksum does not match");
	return 0;
}

struct container *container_read(const char *path)
{
	bool named = strcmp(path, "-");
	struct reader reader = { .name = named ? path : "standard input" };
	int fd = named ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : STDIN_FILENO;
	int error;

	if (fd < 0) {
		fail("cannot open %s: %m%s", path,
		     errno == EACCES ? "; a saved checkup is private to whoever took it" : "");
		return NULL;
	}
	reader.container = container_new();
	error = read_file(&reader, fd);
	if (named)
		close(fd);
	if (!error)
		return reader.container;
	container_free(reader.container);
	return NULL;
}
