#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The profile, its names, counters and stuck tasks, in the guest.
# Also on: i386 arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

# Without randomisation, QEMU translates each library once.
selftests --append norandmaps -- profile_names_test.sh profile_code_test.sh profile_stuck_test.sh
selftests --memory 256M --append norandmaps -- profile_events_test.sh
! guest_has NO_HZ_FULL || selftests --append nohz_full=1 -- profile_nohz_test.sh
