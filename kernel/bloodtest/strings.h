/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_STRINGS_H
#define _BLOODTEST_STRINGS_H

#include "checkup.h"

/* While the hooks are on, this needs the checkup's lock. */
u32 bloodtest_add_string(struct bloodtest_checkup *checkup, const char *string, gfp_t gfp);

char *bloodtest_alloc_path(struct bloodtest_checkup *checkup);
void bloodtest_reserve_strings(struct bloodtest_checkup *checkup);

#endif /* _BLOODTEST_STRINGS_H */
