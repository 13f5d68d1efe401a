/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOODTEST_FUZZ_H
#define BLOODTEST_FUZZ_H

#include <stdio.h>

#include "lib/util.h"

/* libFuzzer calls this with each input. */
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static inline FILE *nowhere(void)
{
	static FILE *null;

	null = null ?: fopen("/dev/null", "we");
	return null;
}

#endif
