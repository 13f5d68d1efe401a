// SPDX-License-Identifier: GPL-2.0
/*
 * A file is named TIME-TAG-CHECKSUM.bt, and is ours only while the checksum in
 * its name is the one in its header. So no list of files can be lost or go
 * stale, nobody else's file passes for ours by chance, and whoever wants to
 * keep one renames it.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cmd/watch/store.h"
#include "file/container.h"
#include "lib/save.h"

#define NAME_PATTERN	"[0-9]*T[0-9]*Z-[a-z]*-????????.bt"

struct own_file {
	char name[STORE_NAME_SIZE];
	u64 size;
};

/* In UTC, so that the order of names is that of time whatever the zone does. */
static void make_name(const struct bloodtest_header *header, const char *tag, char *name)
{
	time_t seconds = header->realtime_ns / NSEC_PER_SEC;
	char time[20];
	struct tm tm;

	strftime(time, sizeof(time), "%Y%m%dT%H%M%S", gmtime_r(&seconds, &tm));
	snprintf(name, STORE_NAME_SIZE, "%s.%03uZ-%.32s-%08x.bt", time,
		 (u32)(header->realtime_ns / NSEC_PER_MSEC % 1000), tag, header->checksum);
}

static bool read_header(int dir, const char *name, struct bloodtest_header *header)
{
	int fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool whole;

	if (fd < 0)
		return false;
	whole = read(fd, header, sizeof(*header)) == (ssize_t)sizeof(*header);
	close(fd);
	return whole && !memcmp(header->magic, BLOODTEST_MAGIC, sizeof(header->magic));
}

static bool is_ours(int dir, const char *name, struct own_file *file)
{
	struct bloodtest_header header;
	char tag[33] = "", *dash;
	struct stat stat;

	if (fnmatch(NAME_PATTERN, name, 0) || fstatat(dir, name, &stat, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(stat.st_mode) || !read_header(dir, name, &header))
		return false;

	dash = strchr(name, '-');
	snprintf(tag, sizeof(tag), "%.*s", (int)(strrchr(name, '-') - dash - 1), dash + 1);
	make_name(&header, tag, file->name);
	file->size = stat.st_size;
	return !strcmp(name, file->name);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct own_file *)a)->name, ((const struct own_file *)b)->name);
}

static bool in_batch(const char *name, const struct kept *batch, size_t count)
{
	while (count--)
		if (!strcmp(name, batch[count].name))
			return true;
	return false;
}

/* The batch is spared: after the clock was set back, it would be the oldest. */
static void prune(const struct store *store, const struct kept *batch, size_t count)
{
	DIR *dir = opendir(store->path);
	struct own_file file, *files;
	struct buffer list = {};
	struct dirent *entry;
	size_t nr_files;
	u64 total = 0;

	if (!dir) {
		fail("cannot list %s: %m", store->path);
		return;
	}
	while ((entry = readdir(dir))) {
		if (!is_ours(dirfd(dir), entry->d_name, &file))
			continue;
		total += file.size;
		if (!in_batch(file.name, batch, count))
			buffer_add(&list, &file, sizeof(file));
	}

	files = (struct own_file *)list.data;
	nr_files = list.size / sizeof(file);
	sort(files, nr_files, sizeof(file), by_name);
	for (size_t i = 0; i < nr_files && total > store->limit; i++) {
		if (unlinkat(dirfd(dir), files[i].name, 0) && errno != ENOENT)
			fail("cannot remove %s/%s: %m", store->path, files[i].name);
		else
			total -= files[i].size;
	}
	buffer_free(&list);
	closedir(dir);
}

static int save_one(const struct store *store, struct kept *kept)
{
	char name[STORE_NAME_SIZE], path[PATH_MAX + STORE_NAME_SIZE];
	struct bloodtest_header header;
	struct save save;

	container_seal(&kept->bytes);
	memcpy(&header, kept->bytes.data, sizeof(header));
	make_name(&header, kept->tag, name);
	snprintf(path, sizeof(path), "%s/%s", store->path, name);
	if (save_begin(&save, path, 0600))
		return -1;
	fwrite(kept->bytes.data, 1, kept->bytes.size, save.out);
	if (save_commit(&save))
		return -1;
	memcpy(kept->name, name, sizeof(name));
	return 0;
}

/* Whether the directory that we hold is still the one of that name. */
static bool in_place(const struct store *store)
{
	struct stat held, named;

	return !fstat(store->lock, &held) && !stat(store->path, &named) &&
	       held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

size_t store_save(struct store *store, struct kept *batch, size_t count)
{
	size_t saved;
	u64 size = 0;

	if (!in_place(store)) {
		store_close(store);
		if (store_open(store, store->path, store->limit))
			return 0;
	}
	for (saved = 0; saved < count; saved++) {
		size += batch[saved].bytes.size;
		if (size > store->limit) {
			fail("a checkup of %zu bytes was not saved: raise --max-size",
			     batch[saved].bytes.size);
			break;
		}
		if (save_one(store, &batch[saved]))
			break;
	}
	if (saved)
		prune(store, batch, saved);
	return saved;
}

int store_open(struct store *store, const char *path, u64 limit)
{
	*store = (struct store){ .path = path, .limit = limit, .lock = -1 };

	if (!mkdir(path, 0700) || errno == EEXIST)
		store->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (store->lock < 0 || faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS))
		fail("cannot save checkups in %s: %m. Name another directory with --dir", path);
	/* Any other error is from a file system without locks, which is no reason to stop. */
	else if (flock(store->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		fail("another bloodtest watch saves in %s. Stop it, or use another --dir", path);
	else
		return 0;

	store_close(store);
	return -1;
}

void store_close(struct store *store)
{
	if (store->lock >= 0)
		close(store->lock);
	store->lock = -1;
}
