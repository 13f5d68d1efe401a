/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_PING_H
#define _BLOODTEST_PING_H

#include <linux/types.h>

void bloodtest_ping(int cpu);
bool bloodtest_ping_answered(int cpu);

#endif /* _BLOODTEST_PING_H */
