// SPDX-License-Identifier: GPL-2.0
/*
 * --format pprof. Each frame is one location and one function, named already,
 * so pprof never needs the binaries.
 */
#include "output/format.h"
#include "output/profile/export.h"

#ifdef HAVE_PPROF
#include <zlib.h>

#include "lib/set.h"
#include "output/profile/pprof.pb-c.h"

/* With 16 added, zlib writes a gzip header. */
#define GZIP_WINDOW_BITS	(MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL	8

struct writer {
	struct Pprof__Profile message;
	struct set strings;
	struct set objects;
	struct buffer name;
	struct arena arena;
};

#define NEW_ARRAY(writer, array, count) \
	arena_alloc(&(writer)->arena, count, sizeof(*(array)))

/* Sets @pointer to a new empty message of a @type such as "sample", and returns it. */
#define NEW_MESSAGE(writer, pointer, type) ({					\
	typeof(pointer) *_slot = &(pointer);					\
										\
	*_slot = arena_alloc(&(writer)->arena, 1, sizeof(**_slot));		\
	pprof__##type##__init(*_slot);						\
	*_slot;									\
})

static u32 string(struct writer *writer, const char *text)
{
	text = export_name(&writer->name, text, "");
	return set_add(&writer->strings, text, strlen(text));
}

static struct Pprof__Quantity *quantity(struct writer *writer, const char *name, const char *unit)
{
	struct Pprof__Quantity *made;

	NEW_MESSAGE(writer, made, quantity);
	made->name = string(writer, name);
	made->unit = string(writer, unit);
	return made;
}

static void add_header(struct writer *writer, const struct report *report,
		       const struct profile *profile)
{
	struct Pprof__Profile *message = &writer->message;
	const char *caveats[PROFILE_MAX_CAVEATS];

	message->time_ns = report->checkup->container->header.realtime_ns;
	message->duration_ns = report->checkup->window_ns;
	message->period = profile->samples ? profile->period / profile->samples : 0;
	message->period_quantity = quantity(writer, profile->is_clock ? "cpu" : profile->event,
					    profile->is_clock || profile->off_cpu ? "nanoseconds" :
										    "count");
	message->n_quantities = 2;
	message->quantities = NEW_ARRAY(writer, message->quantities, 2);
	message->quantities[0] = quantity(writer, "samples", "count");
	message->quantities[1] = message->period_quantity;

	message->n_comments = profile_caveats(profile, &writer->arena, caveats);
	message->comments = NEW_ARRAY(writer, message->comments, message->n_comments);
	for (size_t i = 0; i < message->n_comments; i++)
		message->comments[i] = string(writer, caveats[i]);
}

static u64 mapping_id(struct writer *writer, const char *object)
{
	struct Pprof__Profile *message = &writer->message;
	u32 number = set_add(&writer->objects, object, strlen(object));

	if (number == message->n_mappings) {
		struct Pprof__Mapping *mapping;

		mapping = NEW_MESSAGE(writer, message->mappings[message->n_mappings++], mapping);
		mapping->id = number + 1;
		mapping->path = string(writer, object);
		mapping->has_functions = true;
	}
	return number + 1;
}

/* Only frames that are in scope are written. Returns the id. */
static u64 add_frame(struct writer *writer, const struct frame *frame)
{
	struct Pprof__Profile *message = &writer->message;
	struct Pprof__Function *function;
	struct Pprof__Location *location;

	function = NEW_MESSAGE(writer, message->functions[message->n_functions++], function);
	function->id = message->n_functions;
	function->name = string(writer, frame->label);

	location = NEW_MESSAGE(writer, message->locations[message->n_locations++], location);
	location->id = function->id;
	location->mapping_id = mapping_id(writer, frame->object);
	location->n_lines = 1;
	location->lines = NEW_ARRAY(writer, location->lines, 1);
	NEW_MESSAGE(writer, location->lines[0], line)->function_id = function->id;
	return location->id;
}

static void add_labels(struct writer *writer, struct Pprof__Sample *sample,
		       const struct stack *stack)
{
	const char *labels[][2] = {
		{ "pid", arena_printf(&writer->arena, "%u", stack->pid) },
		{ "tid", arena_printf(&writer->arena, "%u", stack->tid) },
		{ "comm", stack->comm },
	};

	sample->n_labels = ARRAY_SIZE(labels);
	sample->labels = NEW_ARRAY(writer, sample->labels, sample->n_labels);
	for (size_t i = 0; i < sample->n_labels; i++) {
		struct Pprof__Label *label = NEW_MESSAGE(writer, sample->labels[i], label);

		label->key = string(writer, labels[i][0]);
		label->text = string(writer, labels[i][1]);
	}
}

static void add_samples(struct writer *writer, const struct profile *profile)
{
	struct Pprof__Profile *message = &writer->message;
	u64 *ids = arena_alloc(&writer->arena, profile->nr_frames, sizeof(*ids));

	message->functions = NEW_ARRAY(writer, message->functions, profile->nr_frames);
	message->locations = NEW_ARRAY(writer, message->locations, profile->nr_frames);
	message->mappings = NEW_ARRAY(writer, message->mappings, profile->nr_frames);
	message->n_samples = profile->nr_stacks;
	message->samples = NEW_ARRAY(writer, message->samples, profile->nr_stacks);

	for (size_t i = 0; i < profile->nr_stacks; i++) {
		struct Pprof__Sample *sample = NEW_MESSAGE(writer, message->samples[i], sample);
		const struct stack *stack = &profile->stacks[i];

		sample->n_values = 2;
		sample->values = NEW_ARRAY(writer, sample->values, 2);
		sample->values[0] = stack->samples;
		sample->values[1] = stack->period;
		sample->n_location_ids = stack->depth;
		sample->location_ids = NEW_ARRAY(writer, sample->location_ids, stack->depth);
		for (u32 n = 0; n < stack->depth; n++) {
			u32 frame = stack->frames[n];

			ids[frame] = ids[frame] ?: add_frame(writer, &profile->frames[frame]);
			sample->location_ids[n] = ids[frame];
		}
		add_labels(writer, sample, stack);
	}
}

static void add_strings(struct writer *writer)
{
	struct Pprof__Profile *message = &writer->message;

	message->n_strings = writer->strings.count;
	message->strings = NEW_ARRAY(writer, message->strings, message->n_strings);
	for (size_t i = 0; i < message->n_strings; i++) {
		message->strings[i].data = (u8 *)writer->strings.items[i].key;
		message->strings[i].len = writer->strings.items[i].size;
	}
}

static int write_gzip(FILE *out, u8 *data, size_t size)
{
	z_stream stream = { .next_in = data, .avail_in = size };
	u8 chunk[1 << 14];
	int status;

	if (stream.avail_in != size)
		return fail("the profile is too large for pprof: narrow it with --pid or --cgroup");
	status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			      GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
	while (status == Z_OK) {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		status = deflate(&stream, Z_FINISH);
		fwrite(chunk, 1, sizeof(chunk) - stream.avail_out, out);
	}
	deflateEnd(&stream);
	return status == Z_STREAM_END ? 0 : fail("cannot compress the profile: %s", zError(status));
}

int render_pprof(FILE *out, const struct report *report)
{
	const struct profile *profile = report->profile;
	struct writer writer = { .message = PPROF__PROFILE__INIT };
	int status;
	u8 *packed;

	if (export_begin(profile, "pprof"))
		return -1;
	string(&writer, "");	/* the format wants it first */
	add_header(&writer, report, profile);
	add_samples(&writer, profile);
	add_strings(&writer);
	packed = arena_alloc(&writer.arena, pprof__profile__get_packed_size(&writer.message), 1);
	status = write_gzip(out, packed, pprof__profile__pack(&writer.message, packed));

	set_free(&writer.strings);
	set_free(&writer.objects);
	buffer_free(&writer.name);
	arena_free(&writer.arena);
	return status;
}
#else
int render_pprof(FILE *out, const struct report *report)
{
	return fail("no pprof in this build: build the tool with protobuf-c and zlib");
}
#endif
