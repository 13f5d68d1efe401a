// SPDX-License-Identifier: GPL-2.0
/*
 * Who has a file, a pipe or a socket open, from /proc/PID/fd and fdinfo. Neither
 * touches the file, so a dead mount cannot block them. /proc/locks would be
 * simpler, but to read it stalls every process that takes a lock.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/waits/holders.h"
#include "lib/boost.h"
#include "lib/crc32.h"

#define SCAN_CPU_NS	(250 * NSEC_PER_MSEC)

const char *proc_text(struct search *search, u32 pid, const char *format, ...)
{
	struct buffer text = {};
	char path[96];
	va_list list;
	int length = snprintf(path, sizeof(path), "/proc/%u/", pid);

	va_start(list, format);
	vsnprintf(path + length, sizeof(path) - length, format, list);
	va_end(list);
	if (buffer_read_file(&text, AT_FDCWD, path))
		text.size = 0;
	buffer_add(&text, "", 1);
	return arena_take(&search->arena, &text);
}

const char *fd_link(struct search *search, u32 pid, int fd)
{
	char path[48], link[PATH_MAX];
	ssize_t length;

	snprintf(path, sizeof(path), fd == AT_FDCWD ? "/proc/%u/cwd" : "/proc/%u/fd/%d", pid, fd);
	length = readlink(path, link, sizeof(link));
	return length > 0 ? arena_strndup(&search->arena, link, length) : "";
}

ssize_t read_memory(u32 pid, u64 address, void *to, size_t size)
{
	char path[32];
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/mem", pid);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return -1;
	got = pread(fd, to, size, address);
	close(fd);
	return got;
}

u64 number_after_key(const char *text, const char *key, int base)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, base) : NOT_MEASURED;
}

/* Only the last part, since a path depends on the mount namespace. */
static u32 hash_name(const char *link)
{
	const char *name = strrchr(link, '/') ?: link;

	return crc32_update(0, name, strlen(name));
}

static void scan_process(struct search *search, u32 pid, struct buffer *files)
{
	char path[32], link[PATH_MAX];
	struct dirent *entry;
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%u/fd", pid);
	dir = opendir(path);
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		ssize_t length = readlinkat(dirfd(dir), entry->d_name, link, sizeof(link) - 1);

		if (length <= 0)
			continue;
		link[length] = '\0';
		buffer_add(files, &(struct open_file){ hash_name(link), pid, atoi(entry->d_name) },
			   sizeof(struct open_file));
	}
	closedir(dir);
}

static int by_name(const void *a, const void *b)
{
	const struct open_file *x = a, *y = b;

	return compare_u64(x->name_hash, y->name_hash) ?: compare_u64(x->pid, y->pid) ?:
	       compare_u64(x->fd, y->fd);
}

static void scan_all(struct search *search)
{
	const struct stream *stream = container_find(search->checkup->container,
						     process_layout.name);
	struct field pid = stream_field(stream, "pid"), flags = stream_field(stream, "flags");
	u64 until = own_cpu_ns() + SCAN_CPU_NS;
	struct buffer files = {};

	for_each_record(record, index, stream) {
		search->partial = search->partial || (index % 16 == 15 && own_cpu_ns() > until);
		if (!search->partial &&
		    !(field_u64(&flags, record) & (BLOODTEST_TASK_KERNEL | BLOODTEST_TASK_EXITED)))
			scan_process(search, field_u64(&pid, record), &files);
	}
	search->has_files = true;
	search->nr_files = files.size / sizeof(*search->files);
	search->files = arena_take(&search->arena, &files);
	sort(search->files, search->nr_files, sizeof(*search->files), by_name);
}

const struct open_file *files_named(struct search *search, const char *link, size_t *count)
{
	u32 hash = hash_name(link);
	size_t low = 0, high;

	if (!search->has_files)
		scan_all(search);
	for (high = search->nr_files; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (search->files[middle].name_hash < hash)
			low = middle + 1;
		else
			high = middle;
	}
	for (*count = 0; high < search->nr_files && search->files[high].name_hash == hash; high++)
		++*count;
	return search->files + low;
}

/* Of several, the latest is kept: a parent that passed a descriptor on seldom uses it. */
void add_holder(struct holder_record *found, u32 pid)
{
	if (found->holder_pid != pid)
		found->certainty = found->holder_pid ? HOLDER_LIKELY : HOLDER_EXACT;
	found->holder_pid = pid;
}

static u64 inode_of(struct search *search, u32 pid, int fd)
{
	return number_after_key(proc_text(search, pid, "fdinfo/%d", fd), "\nino:", 10);
}

/* A thread that retries is not in the call, so look for the inode among its descriptors. */
static int find_fd(struct search *search, const struct wait *wait)
{
	if (!search->has_files)
		scan_all(search);
	for (size_t i = 0; i < search->nr_files; i++)
		if (search->files[i].pid == wait->pid &&
		    inode_of(search, wait->pid, search->files[i].fd) == wait->object)
			return search->files[i].fd;
	return -1;
}

/* "lock:\t1: FLOCK  ADVISORY  WRITE 123 00:1f:456 0 EOF", for each lock that the file holds */
void find_lock_holder(struct search *search, const struct wait *wait, struct holder_record *found)
{
	int fd = wait->detail == BLOODTEST_WAIT_REFUSED ? find_fd(search, wait) : wait->fd;
	const char *link = fd_link(search, wait->pid, fd);
	struct holder_record readers = {};
	const struct open_file *file;
	size_t count;

	if (!*link)
		return;
	found->what = link;
	found->object = inode_of(search, wait->pid, fd);
	for (file = files_named(search, link, &count); count--; file++) {
		const char *info = proc_text(search, file->pid, "fdinfo/%u", file->fd);
		char type[8], mode[8];
		int creator;

		if (number_after_key(info, "\nino:", 10) != found->object)
			continue;
		while ((info = strstr(info, "\nlock:")) &&
		       sscanf(++info, "lock: %*d: %7s %*s %7s %d", type, mode, &creator) == 3) {
			/* A POSIX lock is its process's; the others are the open file's. */
			if (file->pid == wait->pid &&
			    (!strcmp(type, "POSIX") || (int)file->fd == fd))
				continue;
			/* Those that inherited the file show its lock too. */
			if (creator > 0 && creator != (int)file->pid &&
			    !strcmp(fd_link(search, creator, file->fd),
				    fd_link(search, file->pid, file->fd)))
				continue;
			add_holder(strcmp(mode, "READ") ? found : &readers, file->pid);
		}
	}
	if (!found->holder_pid) {
		found->holder_pid = readers.holder_pid;
		/* SQLite tries for a write lock just to learn whether it is alone. */
		found->certainty = readers.holder_pid && wait->detail == BLOODTEST_WAIT_REFUSED ?
				   HOLDER_LIKELY : readers.certainty;
	}
}

void find_pipe_peer(struct search *search, const struct wait *wait, struct holder_record *found)
{
	u64 wanted = wait->detail == BLOODTEST_WAIT_WRITE ? O_RDONLY : O_WRONLY;
	const char *link = fd_link(search, wait->pid, wait->fd);
	const struct open_file *file;
	size_t count;

	if (!*link)
		return;
	found->what = link;
	found->object = inode_of(search, wait->pid, wait->fd);
	for (file = files_named(search, link, &count); count--; file++) {
		const char *info = proc_text(search, file->pid, "fdinfo/%u", file->fd);
		u64 mode = number_after_key(info, "\nflags:", 8) & O_ACCMODE;

		if (file->pid != wait->pid && (mode == wanted || mode == O_RDWR) &&
		    number_after_key(info, "\nino:", 10) == found->object)
			add_holder(found, file->pid);
	}
}

void find_socket_owner(struct search *search, u32 inode, struct holder_record *found)
{
	const char *link = arena_printf(&search->arena, "socket:[%u]", inode);
	size_t count;

	for (const struct open_file *file = files_named(search, link, &count); count--; file++)
		if (!strcmp(fd_link(search, file->pid, file->fd), link))
			add_holder(found, file->pid);
}
