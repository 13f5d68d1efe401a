// SPDX-License-Identifier: GPL-2.0
/*
 * profile_fuse FILE DIRECTORY
 *
 * Mounts a file system in which every name is a copy of FILE, and prints
 * "ready". Once the name "stall" is looked up, it takes requests and answers
 * none, which leaves their senders in a sleep that not even SIGKILL ends.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define FILE_ID		(FUSE_ROOT_ID + 1)
#define BUFFER_SIZE	(256 * 1024)

static int device, file;
static off_t file_size;
static bool stalled;

static void reply(const struct fuse_in_header *request, int error, const void *data, size_t size)
{
	struct fuse_out_header header = { sizeof(header) + size, -error, request->unique };
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)data, size } };

	/* ENOENT: the sender has given up. */
	if (writev(device, parts, 2) < 0 && errno != ENOENT)
		err(1, "answering request %u", request->opcode);
}

static struct fuse_attr attributes(uint64_t id)
{
	return (struct fuse_attr){
		.ino = id,
		.size = file_size,
		.mode = (id == FILE_ID ? S_IFREG : S_IFDIR) | 0755,
		.nlink = 1,
	};
}

static void serve(const struct fuse_in_header *request)
{
	struct fuse_init_out init = {
		.major = FUSE_KERNEL_VERSION,
		.minor = FUSE_KERNEL_MINOR_VERSION,
	};
	struct fuse_entry_out entry = { .nodeid = FILE_ID, .attr = attributes(FILE_ID) };
	struct fuse_attr_out attr = { .attr = attributes(request->nodeid) };
	struct fuse_open_out opened = { .open_flags = FOPEN_KEEP_CACHE };
	const struct fuse_read_in *range = (const void *)(request + 1);
	static char data[BUFFER_SIZE];
	ssize_t size;

	switch (request->opcode) {
	case FUSE_INIT:
		reply(request, 0, &init, sizeof(init));
		break;
	case FUSE_LOOKUP:
		stalled = !strcmp((const char *)(request + 1), "stall");
		if (stalled)
			reply(request, ENOENT, NULL, 0);
		else
			reply(request, 0, &entry, sizeof(entry));
		break;
	case FUSE_GETATTR:
		reply(request, 0, &attr, sizeof(attr));
		break;
	case FUSE_OPEN:
		reply(request, 0, &opened, sizeof(opened));
		break;
	case FUSE_READ:
		size = pread(file, data, range->size, range->offset);
		reply(request, size < 0 ? errno : 0, data, size < 0 ? 0 : size);
		break;
	case FUSE_FLUSH:
		reply(request, 0, NULL, 0);
		break;
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		break;
	default:
		reply(request, EOPNOTSUPP, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	static uint64_t request[BUFFER_SIZE / sizeof(uint64_t)];
	char options[80];

	if (argc != 3)
		errx(2, "usage: profile_fuse FILE DIRECTORY");
	file = open(argv[1], O_RDONLY);
	device = open("/dev/fuse", O_RDWR);
	if (file < 0 || device < 0)
		err(1, "open");
	file_size = lseek(file, 0, SEEK_END);
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
	if (mount("profile_fuse", argv[2], "fuse", MS_RDONLY, options))
		err(1, "mount");
	dprintf(STDOUT_FILENO, "ready\n");

	while (read(device, request, sizeof(request)) > 0)
		if (!stalled)
			serve((const void *)request);
	return 0;
}
