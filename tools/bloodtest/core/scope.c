// SPDX-License-Identifier: GPL-2.0
/* --pid and --cgroup, and finding this machine's cgroups. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/cli.h"
#include "core/source.h"

#define USUAL_MOUNT	"/sys/fs/cgroup"
#define ROOT_CGROUP_ID	1

static char mount_point[PATH_MAX];
static bool surveyed;

const char *cgroup_survey(void)
{
	struct mntent *mount;
	struct statfs fs;
	bool v1 = false;
	FILE *mounts;

	surveyed = true;
	*mount_point = '\0';
	/* The whole list can be thousands of lines. */
	if (!statfs(USUAL_MOUNT, &fs) && fs.f_type == CGROUP2_SUPER_MAGIC) {
		snprintf(mount_point, sizeof(mount_point), USUAL_MOUNT);
		return "v2";
	}
	mounts = setmntent("/proc/self/mounts", "re");
	while (mounts && (mount = getmntent(mounts))) {
		v1 |= !strcmp(mount->mnt_type, "cgroup");
		if (!*mount_point && !strcmp(mount->mnt_type, "cgroup2") &&
		    !statfs(mount->mnt_dir, &fs) && fs.f_type == CGROUP2_SUPER_MAGIC)
			snprintf(mount_point, sizeof(mount_point), "%s", mount->mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
	if (*mount_point)
		return v1 ? "both" : "v2";
	return v1 ? "v1" : "none";
}

const char *cgroup_mount(void)
{
	if (!surveyed)
		cgroup_survey();
	return *mount_point ? mount_point : NULL;
}

int cgroup_open(const char *path)
{
	char whole[2 * PATH_MAX];
	int fd;

	if (!cgroup_mount())
		return -ENOENT;
	if (snprintf(whole, sizeof(whole), "%s%s", mount_point, path) >= (int)sizeof(whole))
		return -ENAMETOOLONG;
	fd = open(whole, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static int check_pid(u32 pid)
{
	char path[32], status[1024];
	const char *line;
	ssize_t got;
	u32 tgid;

	snprintf(path, sizeof(path), "/proc/%u/status", pid);
	got = read_small_file(AT_FDCWD, path, status, sizeof(status));
	if (got == -ENOENT && !access("/proc/self", F_OK))
		return fail("--pid: there is no process %u; \"ps -e\" lists them", pid);
	line = strstr(status, "\nTgid:");
	tgid = line ? strtoul(line + strlen("\nTgid:"), NULL, 10) : pid;
	if (tgid != pid)
		return fail("--pid: %u is a thread; its process is --pid %u", pid, tgid);
	return 0;
}

int open_scope(struct capture *capture)
{
	struct stat root;
	int fd;

	if (settings.pid && check_pid(settings.pid))
		return -1;
	if (!settings.cgroup)
		return 0;
	if (!cgroup_mount())
		return fail("--cgroup needs cgroup v2 to be mounted: mount -t cgroup2 none DIR");
	/* The kernel's paths are from the true root, and would never match. */
	if (capture->kernel && !stat(mount_point, &root) && root.st_ino != ROOT_CGROUP_ID)
		return fail("--cgroup: %s is not the root of all cgroups; run on the host",
			    mount_point);
	fd = cgroup_open(settings.cgroup);
	if (fd == -ENOENT || fd == -ENOTDIR)
		return fail("--cgroup: there is no cgroup %s; they are the directories under %s",
			    settings.cgroup, mount_point);
	if (fd < 0)
		return fail("--cgroup: cannot open %s: %s", settings.cgroup, strerror(-fd));
	capture->cgroup_fd = fd;
	return 0;
}

static const char *without_mount(const char *path)
{
	const char *const mounts[] = { cgroup_mount() ?: USUAL_MOUNT, USUAL_MOUNT };

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		size_t length = strlen(mounts[i]);

		if (!strncmp(path, mounts[i], length) && (!path[length] || path[length] == '/'))
			return path + length;
	}
	return path;
}

/* Takes "a/b/", "/a/b" and "/sys/fs/cgroup/a/b" alike. */
static int set_cgroup(const char *value)
{
	static char path[PATH_MAX];
	size_t length, size = 0;

	if (!*value || strlen(value) >= sizeof(path) - 1)
		return fail("--cgroup needs a path, such as /system.slice");
	for (const char *name = without_mount(value); *name; name += length + !!name[length]) {
		length = strcspn(name, "/");
		if (length == 2 && !memcmp(name, "..", 2))
			return fail("--cgroup: give the path without \"..\"");
		if (length > 1 || (length && *name != '.'))
			size += sprintf(path + size, "/%.*s", (int)length, name);
	}
	settings.cgroup = size ? path : "/";
	return 0;
}

DEFINE_OPTION(cgroup_option) = {
	.order = 150, .name = "cgroup", .value = "PATH", .group = FOR_SCOPE, .set = set_cgroup,
	.help = "list only this cgroup (v2) and those below it",
};

static int set_pid(const char *value)
{
	u64 pid;

	if (parse_number("--pid", value, 1, INT_MAX, &pid))
		return -1;
	settings.pid = pid;
	return 0;
}

DEFINE_OPTION(pid_option) = {
	.order = 140, .name = "pid", .letter = 'p', .value = "PID", .group = FOR_SCOPE,
	.set = set_pid,
	.help = "list only this process, its threads and descendants",
};
