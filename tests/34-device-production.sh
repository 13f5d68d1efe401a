#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# /dev/bloodtest on a machine with debugfs off and a CPU that must stay quiet.
# Tier: test
# Needs: guest
# Also on: ports arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests "${NOHZ[@]}" -- \
	'! test -e /sys/kernel/debug/bloodtest' \
	'device_result_test -T debugfs_run_does_not_get_in_the_way' device_nohz_test
