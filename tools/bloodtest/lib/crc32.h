/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOODTEST_CRC32_H
#define BLOODTEST_CRC32_H

#include "lib/util.h"

/* The CRC-32 of gzip, here so that a static tool needs no library. Start with 0. */
u32 crc32_update(u32 crc, const void *data, size_t size);

#endif
