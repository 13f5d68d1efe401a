#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each finding, caused for real. The arguments are for findings_test.sh.
# Tier: test
# Needs: guest peers
# Also on: ports i386 arm64
# shellcheck source=tests/ailments.sh
. "$(dirname "$0")/ailments.sh"

# Until jiffies wrap, five minutes after boot, a 32-bit 6.12 counts no disk as busy,
# and dies of io.max.
guest_has 64BIT && first=true || first='sleep 300'

# A busy host stretches the guest's interrupts, and their time would be taken from its threads.
sick_guest --append tsc=noirqtime \
	--expect '/invoked oom-killer/,/Memory cgroup out of memory: Killed.*memory_hog/' \
	--expect '/Killed process .*memory_hog/' -- "$first; findings_test.sh $*"
