#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The KUnit suites, as the guest's kernel runs them at boot, on two NUMA nodes.
# Tier: test
# Needs: guest
# Also on: ports i386 arm64 s390
# shellcheck source=tests/kunit.sh
. "$(dirname "$0")/kunit.sh"

needless=''
if ! guest_has NUMA; then
	needless=pages_lie_on_their_node
	echo "# This machine has one node, so $needless is left out"
fi
guest "${TWO_NODES[@]}" -- dmesg -t >"$TMP/log"
report "$TMP/log" "$needless"
