// SPDX-License-Identifier: GPL-2.0
/*
 * A finished checkup as one run of pages that describes itself: the header, the
 * table of streams, the tables of fields, and then the streams' own pages.
 */
#include <linux/jiffies.h>
#include <linux/mm.h>

#include "result.h"

static const u32 field_types[] = {
	[BLOODTEST_UNSIGNED]	= BLOODTEST_TYPE_UNSIGNED,
	[BLOODTEST_SIGNED]	= BLOODTEST_TYPE_SIGNED,
	[BLOODTEST_CHARS]	= BLOODTEST_TYPE_CHARS,
	[BLOODTEST_TEXT]	= BLOODTEST_TYPE_TEXT,
};

static void put_bytes(struct bloodtest_pages *result, size_t offset, const void *data, size_t size)
{
	while (size) {
		size_t chunk = min(size, PAGE_SIZE - offset_in_page(offset));

		memcpy(bloodtest_pages_at(result, offset >> PAGE_SHIFT) + offset_in_page(offset),
		       data, chunk);
		offset += chunk;
		data += chunk;
		size -= chunk;
	}
}

static void put_fields(struct bloodtest_pages *result, size_t offset,
		       const struct bloodtest_layout *layout)
{
	for (unsigned int i = 0; i < layout->nr_fields; i++) {
		const struct bloodtest_field *field = &layout->fields[i];
		struct bloodtest_field_desc desc = {
			.type	= field_types[field->kind],
			.offset	= field->offset,
			.size	= field->size / field->count,
			.count	= field->count,
		};

		strscpy(desc.name, field->name);
		strscpy(desc.unit, field->unit);
		put_bytes(result, offset + i * sizeof(desc), &desc, sizeof(desc));
	}
}

static int put_stream(struct bloodtest_pages *result, size_t offset, size_t fields_offset,
		      struct bloodtest_stream *stream)
{
	struct bloodtest_pages *pages = &stream->pages;
	unsigned long dropped = atomic_long_read(&pages->dropped);
	struct bloodtest_stream_desc desc = {
		.flags		= (dropped ? BLOODTEST_STREAM_TRUNCATED : 0) |
				  (pages->overwritten ? BLOODTEST_STREAM_OVERWRITTEN : 0),
		.cpu		= stream->cpu,
		.record_size	= stream->layout->size,
		.block_size	= PAGE_SIZE,
		.nr_fields	= stream->layout->nr_fields,
		.fields_offset	= fields_offset,
		.data_offset	= (u64)result->count << PAGE_SHIFT,
		.count		= pages->count,
		.lost		= (u64)dropped + pages->overwritten,
	};

	strscpy(desc.name, stream->layout->name);
	put_bytes(result, offset, &desc, sizeof(desc));
	return bloodtest_pages_share(result, pages);
}

/* Adjacent streams with one layout, such as per-CPU ones, share a table of fields. */
static bool has_new_layout(struct bloodtest_checkup *checkup, struct bloodtest_stream *stream)
{
	return list_is_first(&stream->node, &checkup->streams) ||
	       list_prev_entry(stream, node)->layout != stream->layout;
}

static size_t fields_size(struct bloodtest_stream *stream)
{
	return stream->layout->nr_fields * sizeof(struct bloodtest_field_desc);
}

static int put_all(struct bloodtest_pages *result, struct bloodtest_checkup *checkup)
{
	struct bloodtest_header header = {
		.byte_order	= BLOODTEST_BYTE_ORDER,
		.version	= BLOODTEST_VERSION,
		.header_size	= sizeof(header),
		.stream_size	= sizeof(struct bloodtest_stream_desc),
		.field_size	= sizeof(struct bloodtest_field_desc),
		.nr_streams	= list_count_nodes(&checkup->streams),
		.streams_offset	= sizeof(header),
		.page_size	= PAGE_SIZE,
		.flags		= checkup->flags,
		.start_ns	= checkup->start_ns,
		.end_ns		= checkup->end_ns,
		.realtime_ns	= checkup->realtime_ns,
		.memory_limit	= (u64)atomic_long_read(&checkup->budget.limit) << PAGE_SHIFT,
		.tick_ns	= TICK_NSEC,
	};
	size_t next_stream = sizeof(header), fields = 0;
	size_t next_fields = next_stream + header.nr_streams * header.stream_size;
	size_t tables_end = next_fields;
	struct bloodtest_stream *stream;
	int err;

	list_for_each_entry(stream, &checkup->streams, node)
		if (has_new_layout(checkup, stream))
			tables_end += fields_size(stream);
	while (result->count < DIV_ROUND_UP(tables_end, PAGE_SIZE))
		if (!bloodtest_pages_add(result, BLOODTEST_GFP))
			return -ENOMEM;

	list_for_each_entry(stream, &checkup->streams, node) {
		if (has_new_layout(checkup, stream)) {
			fields = next_fields;
			next_fields += fields_size(stream);
			put_fields(result, fields, stream->layout);
		}
		err = put_stream(result, next_stream, fields, stream);
		if (err)
			return err;
		next_stream += header.stream_size;
	}

	memcpy(header.magic, BLOODTEST_MAGIC, sizeof(header.magic));
	header.size = (u64)result->count << PAGE_SHIFT;
	put_bytes(result, 0, &header, sizeof(header));
	return 0;
}

/**
 * bloodtest_build_result - lay a checkup out for user space
 * @result: becomes a buffer whose records are whole pages; it holds its own
 *	references to them, and so does not need the checkup afterwards
 * @checkup: a finished one
 *
 * Return: 0, or -ENOMEM with nothing to free.
 */
int bloodtest_build_result(struct bloodtest_pages *result, struct bloodtest_checkup *checkup)
{
	int err;

	err = bloodtest_pages_init(result, PAGE_SIZE, BLOODTEST_MAX_RECORDS, NUMA_NO_NODE, NULL) ?:
	      put_all(result, checkup);
	if (err)
		bloodtest_pages_free(result);
	return err;
}
