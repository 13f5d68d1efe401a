// SPDX-License-Identifier: GPL-2.0
/* For a tool that is built without the profile. */
#include "profile/profile.h"
#include "profile/stuck.h"

__attribute__((__weak__)) const struct profile *profile_of(const struct checkup *checkup)
{
	static const struct profile none = { .missing = "not built in" };

	return &none;
}

__attribute__((__weak__)) const struct stuck *stuck_of(const struct checkup *checkup)
{
	static const struct stuck none = { .missing = "not built in" };

	return &none;
}
