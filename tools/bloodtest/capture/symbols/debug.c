// SPDX-License-Identifier: GPL-2.0
/* Finds the separate debug file of a stripped binary, in the places where gdb looks. */
#include <endian.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "capture/symbols/binary.h"
#include "lib/crc32.h"

#define DEBUG_ROOT	"/usr/lib/debug"
#define MAX_BUILD_ID	64

static bool has_checksum(int fd, u32 expected)
{
	static char buffer[1 << 16];
	u32 crc = 0;
	ssize_t length;

	while ((length = read(fd, buffer, sizeof(buffer))) > 0)
		crc = crc32_update(crc, buffer, length);
	return !length && crc == expected;
}

/* @crc is for a binary with no build id. */
static bool try_file(struct binary *debug, const struct binary *binary, int root,
		     const char *path, u32 crc)
{
	if (!binary_open(debug, root, path))
		return false;
	if (binary_section(debug, ".symtab") &&
	    (binary->build_id_size ?
	     binary_has_build_id(debug, binary->build_id, binary->build_id_size) :
	     has_checksum(debug->fd, crc)))
		return true;
	binary_close(debug);
	return false;
}

static bool by_build_id(struct binary *debug, const struct binary *binary, int root)
{
	char hex[2 * MAX_BUILD_ID + 1], path[PATH_MAX];

	if (!binary->build_id_size || binary->build_id_size > MAX_BUILD_ID)
		return false;
	for (size_t i = 0; i < binary->build_id_size; i++)
		sprintf(hex + 2 * i, "%02x", binary->build_id[i]);
	snprintf(path, sizeof(path), DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex, hex + 2);
	return try_file(debug, binary, root, path, 0);
}

/* The link is a file's name, padding to four bytes, and that file's CRC-32. */
static bool by_link(struct binary *debug, const struct binary *binary, int root, const char *path)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "" }, { "", "/.debug" }, { DEBUG_ROOT, "" } };
	Elf_Data *link = binary_section(binary, ".gnu_debuglink");
	const char *name, *slash = strrchr(path, '/');
	char candidate[PATH_MAX];
	u32 crc;

	if (!slash || !link || link->d_size <= sizeof(crc))
		return false;
	name = link->d_buf;
	if (!memchr(name, '\0', link->d_size - sizeof(crc)) || strchr(name, '/'))
		return false;
	memcpy(&crc, name + link->d_size - sizeof(crc), sizeof(crc));
	crc = binary->header.e_ident[EI_DATA] == ELFDATA2MSB ? be32toh(crc) : le32toh(crc);

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(candidate, sizeof(candidate), "%s%.*s%s/%s", places[i].before,
			 (int)(slash - path), path, places[i].after, name);
		if (try_file(debug, binary, root, candidate, crc))
			return true;
	}
	return false;
}

/* Looks under @root for the debug file of @binary, which was mapped from @path. */
bool debug_open(struct binary *debug, const struct binary *binary, int root, const char *path)
{
	return by_build_id(debug, binary, root) || by_link(debug, binary, root, path);
}
