// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/save.h"

static char *beside(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');
	struct buffer result = {};

	buffer_add(&result, path, slash ? slash + 1 - path : 0);
	buffer_add(&result, name, strlen(name));
	return result.data;
}

static void name_descriptor(char *name, size_t size, int fd)
{
	snprintf(name, size, "/proc/self/fd/%d", fd);
}

static int open_temporary(struct save *save)
{
	char *directory = beside(save->path, ".");
	char name[64];
	int fd;

	snprintf(name, sizeof(name), ".bloodtest-%d-%llx.tmp", getpid(), now_ns());
	save->temporary = beside(save->path, name);

	/* A file with no name leaves nothing behind if we are killed. Naming it takes /proc. */
	fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	free(directory);
	if (fd >= 0) {
		name_descriptor(name, sizeof(name), fd);
		if (!access(name, F_OK))
			return fd;
		close(fd);
	}
	fd = open(save->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
	save->linked = fd >= 0;
	return fd;
}

/* Such as /dev/stdout: a file that somebody has open, and would not see replaced. */
static bool names_descriptor(const char *path)
{
	static const char *const starts[] = { "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		if (!strncmp(path, starts[i], strlen(starts[i])))
			return true;
	}
	return false;
}

static int open_target(struct save *save, mode_t mode)
{
	struct stat target;
	bool exists = !stat(save->name, &target);
	int fd;

	if (!exists && (errno != ENOENT || !*save->name))
		return -1;
	if (names_descriptor(save->name) || (exists && !S_ISREG(target.st_mode)))
		return open(save->name, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);

	/* The stat() has shown that the kernel lets us follow any link on the way. */
	save->path = exists ? realpath(save->name, NULL) : strdup(save->name);
	if (!save->path)
		return -1;
	fd = open_temporary(save);
	/* Where a file system has no modes, its mount options decide. */
	if (fd >= 0)
		fchmod(fd, mode);
	return fd;
}

static int save_failed(struct save *save)
{
	int error = errno;

	fail("cannot write %s: %m", save->name);
	save_abort(save);
	errno = error;
	return -1;
}

int save_begin(struct save *save, const char *path, mode_t mode)
{
	int fd;

	if (!path || !strcmp(path, "-")) {
		*save = (struct save){ .out = stdout, .name = "standard output" };
		return 0;
	}
	*save = (struct save){ .name = path };
	fd = open_target(save, mode);
	if (fd < 0)
		return save_failed(save);
	save->out = fdopen(fd, "w");
	if (save->out)
		return 0;
	close(fd);
	return save_failed(save);
}

static int replace(struct save *save)
{
	int fd = fileno(save->out);
	char name[64];

	if (fsync(fd) && errno != EINVAL)
		return -1;
	name_descriptor(name, sizeof(name), fd);
	if (!save->linked && linkat(AT_FDCWD, name, AT_FDCWD, save->temporary, AT_SYMLINK_FOLLOW))
		return -1;
	save->linked = true;
	if (rename(save->temporary, save->path))
		return -1;
	save->linked = false;
	return 0;
}

int save_commit(struct save *save)
{
	if (fflush(save->out) || ferror(save->out) || (save->path && replace(save)))
		return save_failed(save);
	save_abort(save);
	return 0;
}

void save_abort(struct save *save)
{
	if (save->out && save->out != stdout)
		fclose(save->out);
	if (save->linked)
		unlink(save->temporary);
	free(save->path);
	free(save->temporary);
	*save = (struct save){};
}

bool same_file(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && S_ISREG(x.st_mode) && x.st_dev == y.st_dev &&
	       x.st_ino == y.st_ino;
}
