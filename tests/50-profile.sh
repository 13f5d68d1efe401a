#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The profile, its names, counters and stuck tasks, in the guest.
# Tier: test
# Needs: guest peers
# Also on: ports i386 arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests "${USUAL[@]}" -- profile_names_test.sh profile_code_test.sh profile_stuck_test.sh
selftests --memory 256M --append norandmaps -- profile_events_test.sh
# Of QEMU's machines, only this one has a PMU. Its overflows come late, so the shares are off.
[[ $ARCH != arm64 ]] || check "cycles are sampled and counted on an emulated PMU" \
	guest --qemu -cpu --qemu cortex-a57,pmu=on -- "bloodtest record --source kernel -o pmu.bt -- \
		profile_load spin=300 && bloodtest report --format json pmu.bt | jq '
		.sampling.event == \"cycles\" and any(.profile[]; .symbol == \"spin_here\") and
		any(.counters[]; .event == \"cycles\" and .value > 0)' | grep -x true"
! guest_has NO_HZ_FULL || selftests "${NOHZ[@]}" -- profile_nohz_test.sh
