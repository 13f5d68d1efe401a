// SPDX-License-Identifier: GPL-2.0
/* An open ELF file, its build id and its sections. */
#include <string.h>
#include <unistd.h>

#include "capture/symbols/binary.h"

static void read_notes(struct binary *binary, Elf_Data *notes)
{
	size_t next = 0, name, value;
	GElf_Nhdr note;

	while ((next = libelf.gelf_getnote(notes, next, &note, &name, &value))) {
		const u8 *bytes = notes->d_buf;

		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof(ELF_NOTE_GNU) ||
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			continue;
		binary->build_id = bytes + value;
		binary->build_id_size = note.n_descsz;
		return;
	}
}

static bool read_headers(struct binary *binary)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	if (!binary->elf || !libelf.gelf_getehdr(binary->elf, &binary->header)) {
		binary_close(binary);
		return false;
	}
	while (!binary->build_id && (section = libelf.elf_nextscn(binary->elf, section)))
		if (libelf.gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
			read_notes(binary, libelf.elf_getdata(section, NULL));
	return true;
}

/* Mapped, so that the kernel can reclaim a large table. A file that shrinks kills the helper. */
bool binary_open(struct binary *binary, int root, const char *path)
{
	memset(binary, 0, sizeof(*binary));
	binary->fd = open_regular(root, path, true, &binary->stat);
	if (binary->fd < 0)
		return false;
	binary->elf = libelf.elf_begin(binary->fd, ELF_C_READ_MMAP, NULL);
	return read_headers(binary);
}

bool binary_open_memory(struct binary *binary, char *image, size_t size)
{
	*binary = (struct binary){ .fd = -1, .elf = libelf.elf_memory(image, size) };
	return read_headers(binary);
}

void binary_close(struct binary *binary)
{
	libelf.elf_end(binary->elf);
	if (binary->fd >= 0)
		close(binary->fd);
}

bool binary_has_build_id(const struct binary *binary, const u8 *id, size_t size)
{
	return size && size == binary->build_id_size && !memcmp(binary->build_id, id, size);
}

/* The contents of a section, or NULL. */
Elf_Data *binary_section(const struct binary *binary, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t strings;

	if (libelf.elf_getshdrstrndx(binary->elf, &strings))
		return NULL;
	while ((section = libelf.elf_nextscn(binary->elf, section))) {
		const char *found;

		if (!libelf.gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		found = libelf.elf_strptr(binary->elf, strings, header.sh_name);
		if (found && !strcmp(found, name))
			return libelf.elf_getdata(section, NULL);
	}
	return NULL;
}
