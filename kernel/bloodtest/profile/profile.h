/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_PROFILE_H
#define _BLOODTEST_PROFILE_H

#include "../checkup.h"

/* Pids that are equal modulo this share a bit; a false match only wastes work. */
#define BLOODTEST_SAMPLED_BITS	32768

/* The processes that have had a user stack sampled so far. */
unsigned long *bloodtest_sampled_pids(struct bloodtest_checkup *checkup);

#endif /* _BLOODTEST_PROFILE_H */
