// SPDX-License-Identifier: GPL-2.0
/* From a container to a checkup, by way of every part; and back to a file. */
#include <stdlib.h>
#include <time.h>

#include "core/checkup.h"
#include "core/cli.h"
#include "core/save.h"

static const struct member about_members[] = {
	MEMBER_TEXT(struct about, source),
	MEMBER_TEXT(struct about, source_reason),
	MEMBER_TEXT(struct about, hostname),
	MEMBER_TEXT(struct about, release),
	MEMBER_TEXT(struct about, machine),
	MEMBER_TEXT(struct about, tool_version),
	MEMBER_SIGNED(struct about, utc_offset),
	MEMBER(struct about, asked_ns),
	MEMBER_TEXT(struct about, ended_by),
	MEMBER(struct about, tool_pid),
	MEMBER(struct about, command_pid),
	MEMBER(struct about, command_status),
	MEMBER(struct about, scope_pid),
	MEMBER_TEXT(struct about, scope_cgroup),
	MEMBER_TEXT(struct about, cgroups),
};

const struct layout about_layout = LAYOUT("checkup", struct about, about_members);

size_t part_index(const struct part *part)
{
	size_t index = 0;

	for_each_entry(part, other) {
		if (other == part)
			break;
		index++;
	}
	if (index >= MAX_PARTS)
		abort();
	return index;
}

static void load_about(struct checkup *checkup)
{
	struct about *about = &checkup->about;
	const struct about *saved;
	size_t count;

	saved = container_load(checkup->container, &about_layout, &count);
	*about = count ? *saved : (struct about){ .asked_ns = NOT_MEASURED };
	about->source = about->source ?: "kernel";
	about->scope_pid = settings.pid ?: about->scope_pid;
	about->scope_cgroup = settings.cgroup ?: about->scope_cgroup;

	checkup->from_proc = !strcmp(about->source, "proc");
	checkup->ran_long = checkup->window_ns > about->asked_ns &&
			    checkup->window_ns - about->asked_ns >
			    max(about->asked_ns / 10, 250 * NSEC_PER_MSEC);
}

struct checkup *checkup_build(struct container *container, struct capture *capture)
{
	const struct bloodtest_header *header = &container->header;
	struct checkup *checkup = arena_alloc(&container->arena, 1, sizeof(*checkup));

	checkup->container = container;
	checkup->arena = &container->arena;
	checkup->window_ns = header->end_ns - header->start_ns;
	checkup->cost_ns = NOT_MEASURED;
	if (header->end_ns <= header->start_ns || !measured(checkup->window_ns)) {
		fail("the checkup is damaged: its window ends before it begins");
		goto failed;
	}
	load_about(checkup);
	for_each_entry(part, part) {
		if (capture && part->add && part->add(capture, checkup))
			goto failed;
		if (part->load && part->load(checkup))
			goto failed;
	}
	return checkup;

failed:
	checkup_free(checkup);
	return NULL;
}

struct checkup *checkup_load(struct container *container)
{
	return container ? checkup_build(container, NULL) : NULL;
}

struct checkup *checkup_read(const char *path)
{
	return checkup_load(container_read(path));
}

int checkup_write(FILE *out, const struct checkup *checkup)
{
	struct buffer file = {};
	int error = container_serialize(checkup->container, &file);

	if (!error)
		fwrite(file.data, 1, file.size, out);
	buffer_free(&file);
	return error;
}

int checkup_save(const struct checkup *checkup, const char *path)
{
	struct save save;

	if (save_begin(&save, path, 0600))
		return -1;
	if (!checkup_write(save.out, checkup))
		return save_commit(&save);
	save_abort(&save);
	return -1;
}

void checkup_free(struct checkup *checkup)
{
	if (!checkup)
		return;
	for_each_entry(part, part) {
		if (part->unload && checkup_model(checkup, part))
			part->unload(checkup);
	}
	container_free(checkup->container);
}

const char *checkup_hottest(const struct checkup *checkup, struct process *const *processes,
			    size_t count)
{
	for_each_entry(part, part) {
		const char *name = part->hottest ? part->hottest(checkup, processes, count) : NULL;

		if (name)
			return name;
	}
	return NULL;
}

const char *checkup_time(const struct checkup *checkup)
{
	time_t when = checkup->container->header.realtime_ns / NSEC_PER_SEC;
	struct tm tm = {};

	when += checkup->about.utc_offset;
	gmtime_r(&when, &tm);
	return arena_printf(checkup->arena, "%d-%02d-%02d %02d:%02d:%02d", tm.tm_year + 1900,
			    tm.tm_mon + 1, tm.tm_mday, tm.tm_hour, tm.tm_min, tm.tm_sec);
}

static int by_stream(const void *a, const void *b)
{
	return strcmp(((const struct dropped *)a)->stream, ((const struct dropped *)b)->stream);
}

const struct dropped *checkup_dropped(const struct checkup *checkup, size_t *count)
{
	const struct container *container = checkup->container;
	const struct stream *stream;
	struct dropped *all;
	size_t total = 1;

	for (stream = container->streams; stream; stream = stream->next)
		total++;
	all = arena_alloc(checkup->arena, total, sizeof(*all));
	all[0] = (struct dropped){ "strings", container->lost_strings, false };
	total = 1;
	for (stream = container->streams; stream; stream = stream->next)
		all[total++] = (struct dropped){ stream->name, stream->lost,
						 stream->flags & BLOODTEST_STREAM_OVERWRITTEN };
	sort(all, total, sizeof(*all), by_stream);

	*count = 1;
	for (size_t i = 1; i < total; i++) {
		struct dropped *last = &all[*count - 1];

		if (by_stream(last, &all[i])) {
			all[(*count)++] = all[i];
			continue;
		}
		last->count = add_measured(last->count, all[i].count);
		last->overwritten |= all[i].overwritten;
	}
	return all;
}
