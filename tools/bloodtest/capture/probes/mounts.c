// SPDX-License-Identifier: GPL-2.0
/* How full each writable file system is. statfs() can hang, so it runs under a deadline. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#include "capture/probes/probe.h"
#include "lib/deadline.h"

#define MAX_MOUNTS	256
#define MOUNT_NS	(250 * NSEC_PER_MSEC)
#define ALL_MOUNTS_NS	(750 * NSEC_PER_MSEC)

struct mount {
	const char *device;
	const char *path;
	bool suspect;		/* it stalled the last time */
	bool answered;
};

struct mount_list {
	const struct files *files;
	struct readings *readings;
	struct mount list[MAX_MOUNTS];
	size_t count, left_out, denied;
	struct mount *asked[MAX_MOUNTS];	/* the items of the running job */
};

/* The devices that stalled in this process's last checkup */
static char stalled[MAX_MOUNTS][24];
static size_t nr_stalled;

struct answer {
	int error;
	struct statfs fs;
};

/* These hold no data; and asking autofs would mount what it stands for. */
static const char *const pseudo[] = {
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

static void add_mount(struct mount_list *mounts, const char *device, const char *path, size_t at)
{
	struct mount *list = mounts->list;

	for (size_t i = 0; i < mounts->count; i++)
		if (!strcmp(list[i].device, device) || !strcmp(list[i].path, path))
			return;
	if (mounts->count == MAX_MOUNTS) {
		mounts->left_out++;
		return;
	}
	memmove(list + at + 1, list + at, (mounts->count++ - at) * sizeof(*list));
	list[at] = (struct mount){
		.device = device,
		.path = arena_strdup(mounts->readings->arena, path),
	};
	for (size_t i = 0; i < nr_stalled; i++)
		list[at].suspect |= !strcmp(stalled[i], device);
}

/* "36 35 98:0 /from /where rw,noatime shared:1 - ext4 /dev/sda1 rw" */
static void list_mounts(struct mount_list *mounts, char *text)
{
	size_t nr_local = 0;
	char *line;

	while ((line = take_line(&text))) {
		char *tail = strstr(line, " - "), *word[6], *type;
		size_t count = mounts->count;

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
		if (among(type, pseudo))
			continue;
		if (among(type, remote)) {
			add_mount(mounts, word[2], unescape(word[4]), count);
		} else {
			add_mount(mounts, word[2], unescape(word[4]), nr_local);
			nr_local += mounts->count - count;
		}
	}
}

static void ask(void *context, size_t item, struct buffer *out)
{
	const struct mount_list *mounts = context;
	struct answer answer = {};

	if (statfs(files_path(mounts->files, mounts->asked[item]->path), &answer.fs))
		answer.error = errno;
	buffer_add(out, &answer, sizeof(answer));
}

static void add_gap(struct readings *readings, const char *path, const char *reason)
{
	readings_add_missing(readings, METRIC_SPACE_USED, path, reason);
	readings_add_missing(readings, METRIC_INODES_USED, path, reason);
}

static void take_answer(void *context, size_t item, const void *data, size_t size)
{
	const struct answer *answer = data;
	const struct statfs *fs = &answer->fs;
	struct mount_list *mounts = context;
	struct readings *readings = mounts->readings;
	const char *path = mounts->asked[item]->path;
	u64 used;

	if (size != sizeof(*answer))
		return;
	mounts->asked[item]->answered = true;
	if (answer->error == EACCES)
		mounts->denied++;
	else if (answer->error && answer->error != ENOENT)
		add_gap(readings, path, arena_strdup(readings->arena, strerror(answer->error)));
	if (answer->error)
		return;

	/* As df does, leave out the blocks that are kept for root. */
	used = fs->f_blocks - fs->f_bfree;
	if (fs->f_blocks && fs->f_bfree <= fs->f_blocks)
		readings_add(readings, METRIC_SPACE_USED, path, used * fs->f_frsize,
			     (used + fs->f_bavail) * fs->f_frsize);
	if (fs->f_files && fs->f_ffree <= fs->f_files)
		readings_add(readings, METRIC_INODES_USED, path, fs->f_files - fs->f_ffree,
			     fs->f_files);
}

/*
 * Each try at a stalled mount can leave a child behind, and only a few of one
 * name are allowed. So suspects go by another name, and cannot crowd out the rest.
 */
static void ask_all(struct mount_list *mounts, bool suspects)
{
	struct deadline_job job = {
		.name = suspects ? "statfs again" : "statfs",
		.item_ns = MOUNT_NS,
		.total_ns = ALL_MOUNTS_NS,
		.context = mounts,
		.work = ask,
		.done = take_answer,
	};

	for (size_t i = 0; i < mounts->count; i++)
		if (mounts->list[i].suspect == suspects)
			mounts->asked[job.count++] = &mounts->list[i];
	deadline_run(&job);
}

void read_mounts(struct files *files, struct readings *readings)
{
	struct mount_list mounts = { .files = files, .readings = readings };
	char *text = read_text(files, "/proc/self/mountinfo");

	if (!text) {
		add_gap(readings, NULL, "no /proc/self/mountinfo");
		return;
	}
	list_mounts(&mounts, text);
	ask_all(&mounts, false);
	ask_all(&mounts, true);

	nr_stalled = 0;
	for (const struct mount *mount = mounts.list; mount < mounts.list + mounts.count; mount++) {
		if (mount->answered)
			continue;
		add_gap(readings, mount->path, "no answer in time");
		snprintf(stalled[nr_stalled++], sizeof(*stalled), "%s", mount->device);
	}
	if (mounts.denied)
		add_gap(readings, NULL,
			arena_printf(readings->arena, "no access to %zu", mounts.denied));
	if (mounts.left_out)
		add_gap(readings, NULL, arena_printf(readings->arena, "%zu beyond the first %d",
						     mounts.left_out, MAX_MOUNTS));
}
