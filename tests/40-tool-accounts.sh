#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool's accounts, on several CPUs.
# Tier: test
# Needs: guest peers cmocka
# Also on: ports i386 arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

measure --cpus 4 -- tool_cpus_test.sh
"$TOP/scripts/build-user" tool "$OUT/tool/tests/live_test"
selftests "${USUAL[@]}" -- "BLOODTEST_DISK=/dev/vda tool_accounts_test.sh" tool_command_test.sh \
	"CMOCKA_MESSAGE_OUTPUT=TAP \"\$OUT/tool/tests/live_test\" kernel"
