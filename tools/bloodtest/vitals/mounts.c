// SPDX-License-Identifier: GPL-2.0
/* How full each writable file system is. statfs() can hang, so it runs under a deadline. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#include "core/deadline.h"
#include "vitals/probe.h"

#define MAX_MOUNTS	256
#define MOUNT_NS	(250 * NSEC_PER_MSEC)
#define ALL_MOUNTS_NS	(750 * NSEC_PER_MSEC)

struct mount {
	const char *device;
	const char *path;
	bool suspect;		/* it stalled the last time */
	bool answered;
};

struct survey {
	const struct reader *reader;
	struct sheet *sheet;
	struct mount list[MAX_MOUNTS];
	size_t count, left_out, denied;
	struct mount *asked[MAX_MOUNTS];	/* the items of the running job */
};

/* The devices that stalled in this process's last checkup */
static char stalled[MAX_MOUNTS][24];
static size_t nr_stalled;

struct answer {
	int error;
	struct statfs figures;
};

/* These hold no data; and asking autofs would mount what it stands for. */
static const char *const hollow[] = {
	"autofs", "binfmt_misc", "bpf", "cgroup", "cgroup2", "configfs", "debugfs", "devpts",
	"devtmpfs", "efivarfs", "fusectl", "hugetlbfs", "mqueue", "nsfs", "proc", "pstore",
	"rpc_pipefs", "securityfs", "selinuxfs", "sysfs", "tracefs", NULL
};

/* These are asked last, so that they cannot use up the time of the local ones. */
static const char *const remote[] = {
	"9p", "afs", "ceph", "cifs", "fuse", "fuseblk", "lustre", "nfs", "nfs4", "smb3",
	"virtiofs", NULL
};

static bool among(const char *type, const char *const *list)
{
	for (; *list; list++)
		if (**list == *type && !strcmp(*list, type))
			return true;
	return false;
}

/* A space is written \040, and so on. */
static char *unescape(char *path)
{
	char *to = path;

	for (const char *at = path; *at; at++) {
		if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
			*to++ = (at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0');
			at += 3;
		} else {
			*to++ = *at;
		}
	}
	*to = '\0';
	return path;
}

static void add_mount(struct survey *survey, const char *device, const char *path, size_t at)
{
	struct mount *list = survey->list;

	for (size_t i = 0; i < survey->count; i++)
		if (!strcmp(list[i].device, device) || !strcmp(list[i].path, path))
			return;
	if (survey->count == MAX_MOUNTS) {
		survey->left_out++;
		return;
	}
	memmove(list + at + 1, list + at, (survey->count++ - at) * sizeof(*list));
	list[at] = (struct mount){
		.device = device,
		.path = arena_strdup(survey->sheet->arena, path),
	};
	for (size_t i = 0; i < nr_stalled; i++)
		list[at].suspect |= !strcmp(stalled[i], device);
}

/* "36 35 98:0 /from /where rw,noatime shared:1 - ext4 /dev/sda1 rw" */
static void list_mounts(struct survey *survey, char *text)
{
	size_t nr_local = 0;
	char *line;

	while ((line = take_line(&text))) {
		char *tail = strstr(line, " - "), *word[6], *type;
		size_t count = survey->count;

		if (!tail)
			continue;
		*tail = '\0';
		tail += 3;
		for (size_t i = 0; i < ARRAY_SIZE(word); i++)
			word[i] = take_word(&line);
		type = take_word(&tail);
		if (!word[5] || !type || strncmp(word[5], "rw", 2))
			continue;
		type[strcspn(type, ".")] = '\0';
		if (among(type, hollow))
			continue;
		if (among(type, remote)) {
			add_mount(survey, word[2], unescape(word[4]), count);
		} else {
			add_mount(survey, word[2], unescape(word[4]), nr_local);
			nr_local += survey->count - count;
		}
	}
}

static void ask(void *context, size_t item, struct buffer *out)
{
	const struct survey *survey = context;
	struct answer answer = {};

	if (statfs(reader_path(survey->reader, survey->asked[item]->path), &answer.figures))
		answer.error = errno;
	buffer_add(out, &answer, sizeof(answer));
}

static void add_gap(struct sheet *sheet, const char *path, const char *reason)
{
	sheet_add_missing(sheet, TEST_SPACE_USED, path, reason);
	sheet_add_missing(sheet, TEST_INODES_USED, path, reason);
}

static void take_answer(void *context, size_t item, const void *data, size_t size)
{
	const struct answer *answer = data;
	const struct statfs *fs = &answer->figures;
	struct survey *survey = context;
	struct sheet *sheet = survey->sheet;
	const char *path = survey->asked[item]->path;
	u64 used;

	if (size != sizeof(*answer))
		return;
	survey->asked[item]->answered = true;
	if (answer->error == EACCES)
		survey->denied++;
	else if (answer->error && answer->error != ENOENT)
		add_gap(sheet, path, arena_strdup(sheet->arena, strerror(answer->error)));
	if (answer->error)
		return;

	/* As df does, leave out the blocks that are kept for root. */
	used = fs->f_blocks - fs->f_bfree;
	if (fs->f_blocks && fs->f_bfree <= fs->f_blocks)
		sheet_add(sheet, TEST_SPACE_USED, path, used * fs->f_frsize,
			  (used + fs->f_bavail) * fs->f_frsize);
	if (fs->f_files && fs->f_ffree <= fs->f_files)
		sheet_add(sheet, TEST_INODES_USED, path, fs->f_files - fs->f_ffree, fs->f_files);
}

/*
 * Each try at a stalled mount can leave a child behind, and only a few of one
 * name are allowed. So suspects go by another name, and cannot crowd out the rest.
 */
static void ask_all(struct survey *survey, bool suspects)
{
	struct deadline_job job = {
		.name = suspects ? "statfs again" : "statfs",
		.item_ns = MOUNT_NS,
		.total_ns = ALL_MOUNTS_NS,
		.context = survey,
		.work = ask,
		.done = take_answer,
	};

	for (size_t i = 0; i < survey->count; i++)
		if (survey->list[i].suspect == suspects)
			survey->asked[job.count++] = &survey->list[i];
	deadline_run(&job);
}

void read_mounts(struct reader *reader, struct sheet *sheet)
{
	struct survey survey = { .reader = reader, .sheet = sheet };
	char *text = read_text(reader, "/proc/self/mountinfo");

	if (!text) {
		add_gap(sheet, NULL, "no /proc/self/mountinfo");
		return;
	}
	list_mounts(&survey, text);
	ask_all(&survey, false);
	ask_all(&survey, true);

	nr_stalled = 0;
	for (const struct mount *mount = survey.list; mount < survey.list + survey.count; mount++) {
		if (mount->answered)
			continue;
		add_gap(sheet, mount->path, "no answer in time");
		snprintf(stalled[nr_stalled++], sizeof(*stalled), "%s", mount->device);
	}
	if (survey.denied)
		add_gap(sheet, NULL, arena_printf(sheet->arena, "no access to %zu", survey.denied));
	if (survey.left_out)
		add_gap(sheet, NULL, arena_printf(sheet->arena, "%zu beyond the first %d",
						  survey.left_out, MAX_MOUNTS));
}
