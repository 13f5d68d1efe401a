/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_RESULT_H
#define _BLOODTEST_RESULT_H

#include "checkup.h"

int bloodtest_build_result(struct bloodtest_pages *result, struct bloodtest_checkup *checkup);

#endif /* _BLOODTEST_RESULT_H */
