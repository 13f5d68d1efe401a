#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The vitals against their peers, and where a source hangs or is missing.
# Tier: test
# Needs: guest peers
# Also on: ports i386 arm64
# shellcheck source=tests/ailments.sh
. "$(dirname "$0")/ailments.sh"

# A busy host stretches the guest's interrupts, and not evenly over the peers' windows.
sick_guest --append tsc=noirqtime --expect '/EXT4-fs.*(with data=|data=journal)/' \
	-- "vitals_test.sh $*"
(($#)) || sick_guest --keep --append psi=0 -- vitals_test.sh
(($#)) || check "without PSI, --on-pressure says how to get it" fails_with 'psi=1' \
	guest "${SICK[@]}" --keep --append psi=0 -- \
	bloodtest watch --source kernel --on-pressure --checkups 1 --dir saved
(($#)) || sick_guest -- 'vitals_test.sh says_that_cgroup_v1_is_not_read says_which_controller_is_on_v1'
