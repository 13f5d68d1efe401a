#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the series touches compiles cleanly with all options on, and with some off.
# Tier: all
# Needs: tree
# shellcheck source=tests/builds.sh
. "$(dirname "$0")/builds.sh"

# without OPTION [LINE...]: the LINEs keep other options from bringing it back.
without() {
	own_git grep -qE "^(menu)?config $1\$" -- '*Kconfig*'
	set_options "# CONFIG_$1 is not set" "${@:2}"
	if enabled "$1"; then
		echo "$1 is still on"
		return 1
	fi
	[[ $1 == BLOODTEST ]] || enabled BLOODTEST
	compile
}

# Distributions turn on much that the guest does without.
with_all() {
	build+=-all
	make -s O="$build" allyesconfig
	enabled BLOODTEST
	compile
}

# x86 cannot do without perf, so this one is built for User Mode Linux.
without_perf() {
	build+=-um
	export ARCH=um
	without PERF_EVENTS
}

check "builds with every option" find_added_symbols
check "builds in allyesconfig" with_all
for option in BLOODTEST_{PROFILE,WAITS,DEBUGFS} TASK_IO_ACCOUNTING DEBUG_FS MODULES CGROUPS SMP; do
	check "builds without $option" without "$option"
done
check "builds without NO_HZ_IDLE, or any NO_HZ" \
	without NO_HZ_COMMON '# CONFIG_NO_HZ_FULL is not set' CONFIG_HZ_PERIODIC=y
check "builds without PERF_EVENTS" without_perf
check "builds without BLOODTEST, and the hooks leave no trace" without BLOODTEST
reset_scratch
