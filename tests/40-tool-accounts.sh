#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool's accounts, in guests.
# Also on: ports i386 arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

# measure [GUEST-OPTION...] -- TEST: also prints the figures that it measured.
measure() {
	selftests --share "$TMP/share" "${@:1:$#-1}" \
		"BLOODTEST_DISK=/dev/vda BLOODTEST_FIGURES=\$SHARE/figures ${*: -1}"
	cat "$TMP/share/figures"
	rm "$TMP/share/figures"
}

measure --icount --disk 16M -- tool_exact_test.sh
# Only on x86 can the accounting of interrupts be switched off at boot.
! guest_has X86 || measure --icount --disk 16M --append tsc=noirqtime -- \
	"tool_exact_test.sh time_adds_up_with_5_ms_children"
measure --cpus 4 -- tool_cpus_test.sh
"$TOP/scripts/build-user" tool "$OUT/tool/tests/live_test"
selftests --disk 16M -- "BLOODTEST_DISK=/dev/vda tool_accounts_test.sh" tool_command_test.sh \
	"CMOCKA_MESSAGE_OUTPUT=TAP \"\$OUT/tool/tests/live_test\" kernel"
