// SPDX-License-Identifier: GPL-2.0
/* Finding streams, fields and text in a container that is known to be sound. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "file/container.h"

struct container *container_new(void)
{
	struct container *container = xcalloc(1, sizeof(*container));

	container->header.page_size = getpagesize();
	return container;
}

void container_free(struct container *container)
{
	if (!container)
		return;
	for (struct stream *stream = container->streams; stream; stream = stream->next)
		buffer_free(&stream->added);
	if (container->mapping)
		munmap(container->mapping, container->mapping_size);
	buffer_free(&container->file);
	arena_free(&container->arena);
	free(container);
}

struct stream *container_append(struct container *container)
{
	struct stream *stream = arena_alloc(&container->arena, 1, sizeof(*stream));

	stream->container = container;
	if (container->last)
		container->last->next = stream;
	else
		container->streams = stream;
	container->last = stream;
	return stream;
}

struct stream *container_next(const struct container *container, const char *name,
			      const struct stream *after)
{
	struct stream *stream = after ? after->next : container->streams;

	while (stream && strcmp(stream->name, name))
		stream = stream->next;
	return stream;
}

u64 container_lost(const struct container *container, const char *name)
{
	u64 lost = 0;

	for_each_stream(stream, container, name)
		lost = add_measured(lost, stream->lost);
	return lost;
}

const char *container_text(const struct container *container, u32 offset)
{
	for (unsigned int i = 0; offset && i < container->nr_runs; i++) {
		const struct text_run *run = &container->runs[i];

		if (offset - run->start < run->size)
			return run->data + (offset - run->start);
	}
	return NULL;
}

/* A type or a width from the future is as good as not recorded. */
static bool readable(const struct bloodtest_field_desc *desc)
{
	switch (desc->type) {
	case BLOODTEST_TYPE_UNSIGNED:
	case BLOODTEST_TYPE_SIGNED:
		return desc->size == 1 || desc->size == 2 || desc->size == 4 || desc->size == 8;
	case BLOODTEST_TYPE_CHARS:
		return desc->size;
	case BLOODTEST_TYPE_TEXT:
		return desc->size == 4;
	default:
		return false;
	}
}

struct field stream_field(const struct stream *stream, const char *name)
{
	for (u32 i = 0; stream && i < stream->nr_fields; i++) {
		const struct bloodtest_field_desc *desc = &stream->fields[i];
		bool chars = desc->type == BLOODTEST_TYPE_CHARS;

		if (*desc->name != *name || strncmp(desc->name, name, sizeof(desc->name)) ||
		    !desc->count || !readable(desc))
			continue;
		return (struct field){
			.offset = desc->offset,
			.size = chars ? 1 : desc->size,
			.count = chars ? desc->size * desc->count : desc->count,
			.type = desc->type,
			.swapped = !stream->layout && stream->container->swapped,
		};
	}
	return (struct field){};
}

s64 field_s64(const struct field *field, const void *record)
{
	u64 value = field_u64(field, record);
	u64 sign;

	if (field->type != BLOODTEST_TYPE_SIGNED)
		return value;
	sign = 1ULL << (field->size * 8 - 1);
	return (value ^ sign) - sign;
}

const char *field_text(const struct container *container, const struct field *field,
		       const void *record)
{
	if (field->type != BLOODTEST_TYPE_TEXT)
		return NULL;
	return container_text(container, field_u64(field, record));
}

char *field_chars(const struct field *field, const void *record, char *to, size_t size)
{
	const char *from = (const char *)record + field->offset;
	size_t length = 0;

	if (field->type == BLOODTEST_TYPE_CHARS)
		length = strnlen(from, min((size_t)field->count, size - 1));
	memcpy(to, from, length);
	to[length] = '\0';
	return to;
}

static bool numeric(u32 type)
{
	return type == BLOODTEST_TYPE_UNSIGNED || type == BLOODTEST_TYPE_SIGNED;
}

void loader_init(struct loader *loader, const struct stream *stream, const struct layout *layout)
{
	loader->container = stream->container;
	loader->layout = layout;
	loader->fields = arena_alloc(&stream->container->arena, layout->nr_members,
				     sizeof(*loader->fields));
	for (size_t i = 0; i < layout->nr_members; i++) {
		const struct member *member = &layout->members[i];
		struct field field = stream_field(stream, member->name);

		if (field.type == member->type || (numeric(field.type) && numeric(member->type)))
			loader->fields[i] = field;
	}
}

static void store(void *to, u32 size, u64 value)
{
	switch (size) {
	case 8:
		*(u64 *)to = value;
		break;
	case 4:
		*(u32 *)to = value;
		break;
	case 2:
		*(u16 *)to = value;
		break;
	default:
		*(u8 *)to = value;
	}
}

void loader_get(const struct loader *loader, const void *record, void *item)
{
	for (size_t i = 0; i < loader->layout->nr_members; i++) {
		const struct member *member = &loader->layout->members[i];
		const struct field *field = &loader->fields[i];
		char *to = (char *)item + member->offset;
		u32 size = member->size;

		switch (member->type) {
		case BLOODTEST_TYPE_UNSIGNED:
			for (u32 n = 0; n < member->count; n++, to += size) {
				u64 value = field_at(field, record, n);

				store(to, size, size == 8 ? value : or_zero(value));
			}
			break;
		case BLOODTEST_TYPE_SIGNED:
			store(to, size, field_recorded(field) ? field_s64(field, record) : 0);
			break;
		case BLOODTEST_TYPE_CHARS:
			field_chars(field, record, to, member->count);
			break;
		case BLOODTEST_TYPE_TEXT:
			*(const char **)to = field_text(loader->container, field, record);
			break;
		}
	}
}

void *container_load_sized(struct container *container, const struct layout *layout, size_t size,
			   size_t *count)
{
	char *items, *item;
	size_t total = 0;

	*count = 0;
	if (!container_find(container, layout->name))
		return NULL;
	for_each_stream(stream, container, layout->name)
		total += stream->count;

	*count = total;
	items = arena_alloc(&container->arena, *count, size);
	item = items;
	for_each_stream(stream, container, layout->name) {
		struct loader loader;

		loader_init(&loader, stream, layout);
		for (size_t i = 0; i < stream->count; i++, item += size)
			loader_get(&loader, stream_record(stream, i), item);
	}
	return items;
}

bool first_recorded(const struct container *container, const struct layout *layout, size_t count)
{
	for_each_stream(stream, container, layout->name)
		for (size_t i = 0; i < count; i++)
			if (!stream_field(stream, layout->members[i].name).count)
				return false;
	return true;
}
