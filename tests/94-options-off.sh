#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A kernel without the profile, the waits and the debugfs files gives accounts, and says so.
# Tier: all
# Needs: guest
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

"$TOP/scripts/build" minimal
cd "$TMP"

records_the_accounts() {
	# shellcheck disable=SC2016 # it is for the guest to expand
	guest --kernel minimal --share . -- '! test -e /sys/kernel/debug/bloodtest &&
		bloodtest record --source kernel -o "$SHARE/saved.bt" -- tool_load children 5 5000'
	"$OUT/tool/bloodtest" report --format json saved.bt |
		jq_true '([.processes[] | select(.comm == "burner")] | length == 5) and
			 .measured.exits and .measured.profile == false'
}

says_what_is_missing() {
	"$OUT/tool/bloodtest" report saved.bt | tee /dev/stderr |
		grep "^Not measured: .*the ${1,,}.*--show gaps"
	"$OUT/tool/bloodtest" report --show gaps saved.bt | tee /dev/stderr |
		grep "CONFIG_BLOODTEST_$1"
}

check "the accounts are whole" records_the_accounts
check "the report names the option that the profile needs" says_what_is_missing PROFILE
check "and the one that the waits need" says_what_is_missing WAITS
