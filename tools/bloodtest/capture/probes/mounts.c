// SPDX-License-Identifier: GPL-2.0
/* How full each writable file system is. statfs() can hang, so it runs under a deadline. */
#include <errno.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include "capture/probes/mounts.h"
#include "lib/deadline.h"
#include "lib/stuck_helpers.h"

#define MOUNT_NS	(250 * NSEC_PER_MSEC)
#define ALL_MOUNTS_NS	(750 * NSEC_PER_MSEC)
#define MORE_PER_MOUNT_NS	(250 * NSEC_PER_USEC)
/* After this many have vitals, only those that are half full get any. */
#define MANY_MOUNTS	256
#define JOB		"statfs"

struct survey {
	const struct files *files;
	struct readings *readings;
	struct mount **asked;		/* the job's items */
	size_t reported, roomy, denied, gone;
	size_t unanswered, more_unanswered;
	const char *why_unanswered;
};

struct answer {
	int error;
	u64 bytes, most_bytes;
	u64 inodes, most_inodes;
};

static void ask(void *context, size_t item, struct buffer *out)
{
	const struct survey *survey = context;
	struct answer answer = {};
	struct statfs fs;

	if (statfs(files_path(survey->files, survey->asked[item]->path), &fs)) {
		answer.error = errno;
	/* The superblock of a squashfs is read-only, whatever its mount says. */
	} else if (!(fs.f_flags & ST_RDONLY)) {
		/* As df does, leave out the blocks that are kept for root. */
		if (fs.f_bfree <= fs.f_blocks && fs.f_blocks) {
			answer.bytes = (u64)(fs.f_blocks - fs.f_bfree) * fs.f_frsize;
			answer.most_bytes = answer.bytes + (u64)fs.f_bavail * fs.f_frsize;
		}
		if (fs.f_ffree <= fs.f_files) {
			answer.inodes = fs.f_files - fs.f_ffree;
			answer.most_inodes = fs.f_files;
		}
	}
	buffer_add(out, &answer, sizeof(answer));
}

static void add_gap(struct readings *readings, const char *path, const char *reason, bool cut_short)
{
	readings_add_missing(readings, METRIC_SPACE_USED, path, reason)->cut_short = cut_short;
	readings_add_missing(readings, METRIC_INODES_USED, path, reason)->cut_short = cut_short;
}

static void take_answer(void *context, size_t item, const void *data, size_t size)
{
	const struct answer *answer = data;
	struct survey *survey = context;
	struct readings *readings = survey->readings;
	const char *path = survey->asked[item]->path;

	survey->asked[item]->late = false;
	if (answer->error == EACCES)
		survey->denied++;
	else if (answer->error == ENOENT)
		survey->gone++;
	else if (answer->error)
		add_gap(readings, path, arena_strdup(readings->arena, strerror(answer->error)),
			false);
	if (!answer->most_bytes && !answer->most_inodes)
		return;

	if (survey->reported >= MANY_MOUNTS && answer->bytes <= answer->most_bytes / 2 &&
	    answer->inodes <= answer->most_inodes / 2) {
		survey->roomy++;
		return;
	}
	survey->reported++;
	if (answer->most_bytes)
		readings_add(readings, METRIC_SPACE_USED, path, answer->bytes, answer->most_bytes);
	if (answer->most_inodes)
		readings_add(readings, METRIC_INODES_USED, path, answer->inodes,
			     answer->most_inodes);
}

static void take_no_answer(void *context, size_t item, const char *why)
{
	struct survey *survey = context;
	struct mount *mount = survey->asked[item];

	mount->late = !strcmp(why, DEADLINE_LATE);
	if (survey->unanswered == MANY_MOUNTS) {
		survey->more_unanswered++;
		if (!survey->why_unanswered)
			survey->why_unanswered = arena_strdup(survey->readings->arena, why);
		return;
	}
	survey->unanswered++;
	add_gap(survey->readings, mount->path, arena_strdup(survey->readings->arena, why), true);
}

static u32 device_of(void *context, size_t item)
{
	return ((struct survey *)context)->asked[item]->device;
}

/* Those that were late last time come last, so that they cannot use up the others' time. */
static void ask_classes(struct survey *survey, struct mount_table *table, int first, int last,
			const char *name)
{
	struct deadline_job job = {
		.name = name, .item_ns = MOUNT_NS, .context = survey,
		.work = ask, .done = take_answer, .undone = take_no_answer, .key = device_of,
	};
	size_t count = 0;

	for (int class = first; class <= last; class++)
		count += table->mounts[class].size / sizeof(struct mount);
	survey->asked = xcalloc(count, sizeof(*survey->asked));
	for (int late = 0; late <= 1; late++) {
		for (int class = first; class <= last; class++) {
			struct mount *mounts = (struct mount *)table->mounts[class].data;

			for (size_t i = 0; i < table->mounts[class].size / sizeof(*mounts); i++)
				if (mounts[i].late == late)
					survey->asked[job.count++] = &mounts[i];
		}
	}
	job.total_ns = ALL_MOUNTS_NS + count * MORE_PER_MOUNT_NS;
	deadline_run(&job);
	free(survey->asked);
}

void read_mounts(struct mount_table *table, struct files *files, struct readings *readings)
{
	struct survey survey = { .files = files, .readings = readings };
	int error = mount_table_update(table, files);
	struct arena *arena = readings->arena;

	if (error) {
		add_gap(readings, NULL, why_unread(arena, "/proc/self/mountinfo", -error),
			error != -ENOENT);
		return;
	}
	/* When dead servers hold all the helpers that the job may have, the disks get their own. */
	if (stuck_helpers_have_room(JOB)) {
		ask_classes(&survey, table, MOUNT_DISK, MOUNT_REMOTE, JOB);
	} else {
		ask_classes(&survey, table, MOUNT_DISK, MOUNT_MEMORY, "local " JOB);
		ask_classes(&survey, table, MOUNT_REMOTE, MOUNT_REMOTE, JOB);
	}

	if (survey.more_unanswered)
		add_gap(readings, NULL, arena_printf(arena, "%zu more: %s", survey.more_unanswered,
						     survey.why_unanswered), true);
	if (table->left_out)
		add_gap(readings, NULL, arena_printf(arena, "no room for %zu more mounts",
						     table->left_out), true);
	if (survey.denied)
		add_gap(readings, NULL, arena_printf(arena, "no access to %zu", survey.denied),
			false);
	if (survey.roomy)
		add_gap(readings, NULL, arena_printf(arena, "%zu more, at most half full",
						     survey.roomy), false);
	/* Renaming a directory above a mount moves it, and poll() does not tell. */
	table->stale = survey.gone;
}
