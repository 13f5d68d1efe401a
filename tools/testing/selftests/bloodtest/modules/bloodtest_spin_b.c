// SPDX-License-Identifier: GPL-2.0
#define SPIN_THREAD	"spin_b"
#define SPIN_FUNCTION	spin_in_b
#include "spin.h"

MODULE_DESCRIPTION("BloodTest selftest: spin in spin_in_b()");
MODULE_LICENSE("GPL");
