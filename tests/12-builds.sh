#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the series touches compiles cleanly, under W=1 and sparse.
# Tier: test
# Needs: tree sparse
# Also on: ports
# shellcheck disable=SC2119 source=tests/builds.sh
. "$(dirname "$0")/builds.sh"

# The waits select tracing, which brings messages of its own. So the base gets it too.
TRACING=(CONFIG_FTRACE=y CONFIG_ENABLE_DEFAULT_TRACERS=y)

# sparse_messages COMMIT: on the kernel's files that we change, without line numbers.
sparse_messages() {
	own_git checkout -q "$1"
	set_options "${TRACING[@]}"
	# shellcheck disable=SC2046 # a list of paths without spaces
	make -s -j"$JOBS" O="$build" W=1 C=2 $(changed_objects base "$last") 2>&1 |
		sed -E 's/:[0-9]+:[0-9]+:/:/' | sort -u
}

nothing_new() {
	sparse_messages base >"$TMP/base"
	sparse_messages "$last" | comm -13 "$TMP/base" - | tee "$TMP/new"
	[[ ! -s $TMP/new ]]
}

ours_is_clean() {
	own_git checkout -q "$last"
	set_options "${TRACING[@]}" CONFIG_IPV6=y
	quiet_make W=1 C=2 kernel/bloodtest/
}

on_a_port() {
	own_git checkout -q "$last"
	set_options CONFIG_IPV6=y
	symbols >/dev/null
}

# A port is only compiled.
if [[ -n $PORT ]]; then
	check "builds without a warning under W=1" on_a_port
	exit
fi
check "W=1 and sparse have nothing new to say of the files that we change" nothing_new
check "W=1 and sparse have nothing to say of ours" ours_is_clean
reset_scratch
