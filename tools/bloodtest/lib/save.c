// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/save.h"

#define MAX_LINKS	40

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

/* As under fs.protected_symlinks, a stranger's link in a place like /tmp is not followed. */
static bool may_follow(const char *path, const struct stat *link)
{
	char *name = beside(path, ".");
	struct stat directory;
	bool known = !stat(name, &directory);

	free(name);
	return known && (link->st_uid == geteuid() || link->st_uid == directory.st_uid ||
			 ~directory.st_mode & (S_ISVTX | S_IWOTH));
}

/* Reads the link at @path, with no gap between the check and the reading. Sets errno. */
static bool read_link(const char *path, char target[PATH_MAX])
{
	int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC), error = ENOENT;
	struct stat link;
	ssize_t length = 0;

	if (fd < 0)
		return false;
	if (!fstat(fd, &link) && S_ISLNK(link.st_mode)) {
		error = EACCES;
		if (may_follow(path, &link))
			length = readlinkat(fd, "", target, PATH_MAX - 1);
	}
	close(fd);
	errno = error;
	target[max(length, 0)] = '\0';
	return length > 0;
}

/* Where a file that does not exist is to be made: realpath() fails on a dangling link. */
static char *end_of_links(const char *name)
{
	char *path = strdup(name), target[PATH_MAX];
	int links = 0;

	for (; path && links < MAX_LINKS && read_link(path, target); links++) {
		char *next = beside(*target == '/' ? "" : path, target);

		free(path);
		path = next;
	}
	if (links < MAX_LINKS && errno == ENOENT)
		return path;
	free(path);
	errno = links < MAX_LINKS ? errno : ELOOP;
	return NULL;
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
	save->path = exists ? realpath(save->name, NULL) : end_of_links(save->name);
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

int save_keep_to_itself(struct save *save)
{
	struct stat ours, theirs;
	FILE *out = save->out;

	if (fstat(fileno(out), &ours) || fstat(STDOUT_FILENO, &theirs) || S_ISCHR(ours.st_mode) ||
	    ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino)
		return 0;
	if (out == stdout)
		out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
	if (!out)
		return save_failed(save);
	save->out = out;
	dup2(STDERR_FILENO, STDOUT_FILENO);
	return 0;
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
