// SPDX-License-Identifier: GPL-2.0
#define SPIN_THREAD	"spin_a"
#define SPIN_FUNCTION	spin_in_a
#include "spin.h"

MODULE_DESCRIPTION("BloodTest selftest: spin in spin_in_a()");
MODULE_LICENSE("GPL");
