// SPDX-License-Identifier: GPL-2.0
/* The mount that a thread waits on, and a FUSE mount's server. */
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "capture/probes/mounts.h"
#include "capture/waits/holders.h"

/* The file in its system call: a descriptor, a path among the first two arguments, or ".". */
static const char *path_in_call(struct search *search, const struct wait *wait)
{
	const char *call = proc_text(search, wait->pid, "task/%u/syscall", wait->tid);
	char *path = arena_alloc(&search->arena, 1, PATH_MAX);
	unsigned long arguments[2] = {};

	if (wait->fd >= 0)
		return fd_link(search, wait->pid, wait->fd);
	if (sscanf(call, "%*d %lx %lx", &arguments[0], &arguments[1]) != 2)
		return "";
	for (size_t i = 0; i < ARRAY_SIZE(arguments); i++)
		if (read_memory(wait->tid, arguments[i], path, PATH_MAX - 1) > 0 && *path == '/')
			return path;
	return fd_link(search, wait->pid, arguments[0] < INT_MAX ? (int)arguments[0] : AT_FDCWD);
}

static bool mentions(struct search *search, u32 pid, const char *mount)
{
	struct buffer text = {};
	bool found;

	buffer_read_file(&text, AT_FDCWD, arena_printf(&search->arena, "/proc/%u/cmdline", pid));
	found = text.size && memmem(text.data, text.size, mount, strlen(mount));
	buffer_free(&text);
	return found;
}

/* Before 6.16, nothing says which connection a descriptor of /dev/fuse is for. */
static void find_fuse_server(struct search *search, struct holder_record *found)
{
	struct holder_record named = {};
	size_t count;

	for (const struct open_file *file = files_named(search, "/dev/fuse", &count); count--;
	     file++) {
		if (strcmp(fd_link(search, file->pid, file->fd), "/dev/fuse"))
			continue;
		add_holder(found, file->pid);
		if (mentions(search, file->pid, found->what))
			add_holder(&named, file->pid);
	}
	if (found->certainty != HOLDER_EXACT) {
		found->holder_pid = named.holder_pid;
		found->certainty = named.holder_pid ? HOLDER_LIKELY : HOLDER_UNKNOWN;
	}
}

void find_mount(struct search *search, const struct wait *wait, struct holder_record *found)
{
	FILE *table = setmntent(arena_printf(&search->arena, "/proc/%u/mounts", wait->pid), "r");
	const char *path = path_in_call(search, wait), *best = NULL, *only = NULL;
	bool fuse = wait->function && (strstr(wait->function, "fuse") ||
				       !strcmp(wait->function, "request_wait_answer"));
	const struct mntent *mount;
	size_t count = 0;

	while (table && (mount = getmntent(table))) {
		*strchrnul(mount->mnt_type, '.') = '\0';
		if (!mount_is_remote(mount->mnt_type) ||
		    fuse != (!strncmp(mount->mnt_type, "fuse", 4) ||
			     !strcmp(mount->mnt_type, "virtiofs")))
			continue;
		only = arena_strdup(&search->arena, mount->mnt_dir);
		count++;
		if (cgroup_within(path, only) && (!best || strlen(only) >= strlen(best)))
			best = only;
	}
	if (table)
		endmntent(table);
	found->what = count == 1 ? only : best;
	if (found->what && fuse)
		find_fuse_server(search, found);
}

/* The object is the device number. "36 35 98:0 /from /where ..." */
void find_frozen_mount(struct search *search, const struct wait *wait, struct holder_record *found)
{
	const char *line = proc_text(search, wait->pid, "mountinfo");
	char where[PATH_MAX];
	u32 high, low;

	for (; line && sscanf(line, "%*u %*u %u:%u %*s %4095s", &high, &low, where) == 3;
	     line = strchr(line + 1, '\n')) {
		if (makedev(high, low) == wait->object) {
			found->what = arena_strdup(&search->arena, mount_unescape(where));
			return;
		}
	}
}
