#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool's accounts, on a clock that the host cannot disturb.
# Tier: test
# Needs: icount peers
# Also on: ports i386 arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

measure "${ICOUNT[@]}" -- tool_exact_test.sh
# Only on x86 can the accounting of interrupts be switched off at boot.
! guest_has X86 || measure --icount --disk 16M --append tsc=noirqtime -- \
	"tool_exact_test.sh time_adds_up_with_5_ms_children"
