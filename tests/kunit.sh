# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites that run KUnit. Source it.

# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

export PYTHONDONTWRITEBYTECODE=1
KUNIT=$TREE/tools/testing/kunit/kunit.py

no_warnings() {
	[[ -s $1 ]] && ! grep -E -A20 'WARNING:|BUG:|Call Trace:' "$1"
}

# report LOG [CASE]: a line for each of the cases in a kernel's log, but for CASE.
report() {
	check "kunit.py finds that all passed" "$KUNIT" parse --json="$TMP/results.json" "$1"
	jq -r --arg needless "${2:-}" '.sub_groups[] | .name as $suite |
	       .. | .test_cases? // empty | .[] | select(.name != $needless) |
	       "\(if .status == "PASS" then "" else "not " end)ok - \($suite): \(.name)"' \
		"$TMP/results.json"
	check "KUnit's kernel logs no warning" no_warnings "$1"
}
