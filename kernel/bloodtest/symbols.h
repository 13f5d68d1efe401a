/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_SYMBOLS_H
#define _BLOODTEST_SYMBOLS_H

#include "checkup.h"

unsigned long bloodtest_caller_address(unsigned long address, unsigned long callee);
u32 bloodtest_symbol(struct bloodtest_checkup *checkup, unsigned long address, u64 seen_ns,
		     unsigned long modules_version);

#endif /* _BLOODTEST_SYMBOLS_H */
