/* SPDX-License-Identifier: GPL-2.0 */
/* ELF files, read through elfutils. */
#ifndef BLOODTEST_BINARY_H
#define BLOODTEST_BINARY_H

#include <gelf.h>

#include "capture/symbols/symbols.h"

/* Loaded on first use, so that a checkup with no user code to name does not pay. */
struct libelf {
	typeof(elf_version) *elf_version;
	typeof(elf_begin) *elf_begin;
	typeof(elf_memory) *elf_memory;
	typeof(elf_end) *elf_end;
	typeof(elf_getphdrnum) *elf_getphdrnum;
	typeof(elf_getshdrstrndx) *elf_getshdrstrndx;
	typeof(elf_nextscn) *elf_nextscn;
	typeof(elf_getdata) *elf_getdata;
	typeof(elf_strptr) *elf_strptr;
	typeof(gelf_getehdr) *gelf_getehdr;
	typeof(gelf_getphdr) *gelf_getphdr;
	typeof(gelf_getshdr) *gelf_getshdr;
	typeof(gelf_getsym) *gelf_getsym;
	typeof(gelf_getnote) *gelf_getnote;
};

extern struct libelf libelf;

struct binary {
	Elf *elf;
	GElf_Ehdr header;
	int fd;			/* -1 if it is in memory */
	struct stat stat;
	const u8 *build_id;
	size_t build_id_size;
};

/* binary.c */
bool binary_open(struct binary *binary, int root, const char *path);
bool binary_open_memory(struct binary *binary, char *image, size_t size);
void binary_close(struct binary *binary);
bool binary_has_build_id(const struct binary *binary, const u8 *id, size_t size);
Elf_Data *binary_section(const struct binary *binary, const char *name);

/* symtab.c */
bool symtab_names(const struct binary *binary, const struct binary *holder, unsigned int type,
		  const struct code *code, char **names);

/* debug.c */
bool debug_open(struct binary *debug, const struct binary *binary, int root, const char *path);

#endif
