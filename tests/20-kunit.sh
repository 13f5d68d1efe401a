#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The KUnit suites, under the kernel's own runner, on two NUMA nodes.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

build=$WORK/build/kunit
# The .kunitconfig also serves UML, which has none of these.
options=(SMP NUMA PERF_EVENTS)
nodes='-smp 2,sockets=2'
for node in 0 1; do
	nodes+=" -object memory-backend-ram,id=ram$node,size=512M"
	nodes+=" -numa node,memdev=ram$node,cpus=$node"
done
options=("${options[@]/%/=y}")

kunit() {
	cd "$TREE"
	PYTHONDONTWRITEBYTECODE=1 tools/testing/kunit/kunit.py run --arch=x86_64 \
		--kunitconfig=kernel/bloodtest/tests --build_dir="$build" --jobs="$JOBS" \
		"${options[@]/#/--kconfig_add=CONFIG_}" --qemu_args="$nodes" --timeout=300 \
		--json="$TMP/results.json"
}

no_warnings() {
	! grep -E -A20 'WARNING:|BUG:|Call Trace:' "$build/test.log"
}

lock "kunit kernel"
check "kunit.py builds, boots and passes" kunit
jq -r '.sub_groups[] | .name as $suite | .. | .test_cases? // empty | .[] |
       "\(if .status == "PASS" then "" else "not " end)ok - \($suite): \(.name)"' \
	"$TMP/results.json"
check "KUnit's kernel logs no warning" no_warnings
