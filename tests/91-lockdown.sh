#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A kernel that is locked down for confidentiality gives accounts, and no samples.
# Tier: all
# Needs: guest
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

"$TOP/scripts/build" rt
machine=(--kernel rt --debug --append lockdown=confidentiality
	 --expect '/Tracing disabled due to lockdown/')

check "the tool gives the accounts, and says why there is no profile" takes_a_checkup \
	'bloodtest --source kernel' '(.sampling.reason | contains("locked down"))' "${machine[@]}"
selftests "${machine[@]}" -- 'dmesg | grep "Kernel is locked down"' \
	'device_access_test -t profile_does_not_get_past_lockdown' \
	'! tee /sys/kernel/debug/bloodtest/perf/on <<<1 2>/dev/null'
