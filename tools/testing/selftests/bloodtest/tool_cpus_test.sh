#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool on four CPUs that come and go. This needs stress-ng.
# shellcheck disable=SC2016,SC2317
# shellcheck source=tool_lib.sh
. "$(dirname "$0")/tool_lib.sh"

ONLINE=/sys/devices/system/cpu/cpu2/online

if (($(nproc) != 4)) || [[ ! -e "$ONLINE" ]]; then
	echo "1..0 # SKIP needs four CPUs, and hotplug"
	exit 4
fi

offline_cpu_is_neither_idle_nor_busy() {
	on_exit "echo 1 >$ONLINE"
	echo 0 >"$ONLINE"
	spin hog taskset -c 3
	for source in kernel proc; do
		checkup --source "$source"
		holds '[.cpus[] | [.cpu, .online]] == [[0, true], [1, true], [2, false], [3, true]]'
		holds '.cpus[2].busy_ns == null and .cpus[2].idle_ns == null and
		       .cpus[3].busy_ns > 0.9 * .window_ns and
		       .balance.busy_ns == ([.cpus[].busy_ns] | add)'
		shows ' 3 CPUs '
		shows '^cpu2 +offline$'
		shows '^cpu3 +(9[0-9]|100)%'
	done
}

toggled_cpu_is_flagged() {
	on_exit "echo 1 >$ONLINE"
	checkup -- bash -c "sleep 0.3; echo 0 >$ONLINE; sleep 1; echo 1 >$ONLINE; sleep 0.3"
	holds '[.cpus[].partial] == [false, false, true, false]'
	holds '.window_ns as $window | .cpus[2] | .online and .online_ns <= $window - 1e9 and
	       .busy_ns <= .online_ns'
	shows '^cpu2 .*% +partial$'
}

time_adds_up_under_mixed_load() {
	stress-ng --quiet --cpu 3 --fork 1 --switch 1 --vm 1 --vm-bytes 16M \
		--pthread 1 --pthread-max 8 --timeout 120 &
	eventually pgrep -P $! -f stress-ng-vm
	checkup -d 3
	kill -INT $!
	wait $! || true
	figure_balance "four CPUs under stress-ng"
	holds '.tasks.exited > 0 and
	       (.balance | .busy_ns as $busy | .attributed_ns | near($busy; 0.03))'
}

run_tests offline_cpu_is_neither_idle_nor_busy toggled_cpu_is_flagged time_adds_up_under_mixed_load
