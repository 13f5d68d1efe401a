#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each finding, caused for real. The manual's table is from: -n 10 -H 50
# Also on: ports i386 arm64
# shellcheck source=tests/ailments.sh
. "$(dirname "$0")/ailments.sh"

# A busy host stretches the guest's interrupts, and their time would be taken from its threads.
sick_guest --append tsc=noirqtime \
	--expect '/invoked oom-killer/,/Memory cgroup out of memory: Killed.*glutton/' \
	--expect '/Killed process .*glutton/' -- "findings_test.sh $*"
sick_guest --icount -- "findings_test.sh -d 100ms $* interrupt_load context_switch_storm"
