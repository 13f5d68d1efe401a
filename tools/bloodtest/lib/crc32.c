// SPDX-License-Identifier: GPL-2.0
#include "lib/crc32.h"

u32 crc32_update(u32 crc, const void *data, size_t size)
{
	static u32 table[256];
	const u8 *byte = data;

	for (u32 i = table[255] ? 256 : 0; i < 256; i++) {
		u32 value = i;

		for (int bit = 0; bit < 8; bit++)
			value = value >> 1 ^ (value & 1 ? 0xedb88320 : 0);
		table[i] = value;
	}
	for (crc = ~crc; size--; byte++)
		crc = crc >> 8 ^ table[(u8)crc ^ *byte];
	return ~crc;
}
