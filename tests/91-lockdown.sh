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

the_tool_goes_on() {
	guest "${machine[@]}" -- 'bloodtest --source kernel --format json -- tool_load children 5 5000 |
		tail -n +6' |
		jq_true '([.processes[] | select(.comm == "burner")] | length == 5) and
			 (.sampling.reason | contains("locked down"))'
}

check "the tool gives the accounts, and says why there is no profile" the_tool_goes_on
selftests "${machine[@]}" -- 'dmesg | grep "Kernel is locked down"' \
	'device_access_test -t profile_does_not_get_past_lockdown' \
	'! tee /sys/kernel/debug/bloodtest/perf/on <<<1 2>/dev/null'
