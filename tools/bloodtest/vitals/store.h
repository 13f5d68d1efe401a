/* SPDX-License-Identifier: GPL-2.0 */
/* The vitals' streams in a container. */
#ifndef BLOODTEST_STORE_H
#define BLOODTEST_STORE_H

#include "core/checkup.h"
#include "vitals/sheet.h"

void sheet_save(struct sheet *sheet, struct container *container);
/* The vitals of a checkup whose accounts are loaded, in its arena. */
struct vitals *vitals_load(const struct checkup *checkup);

#endif /* BLOODTEST_STORE_H */
