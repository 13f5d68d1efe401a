/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_REQUEST_H
#define _BLOODTEST_REQUEST_H

#include "checkup.h"

struct bloodtest_checkup *bloodtest_create_from_user(struct file *file,
						     const struct bloodtest_start __user *arg);

#endif /* _BLOODTEST_REQUEST_H */
