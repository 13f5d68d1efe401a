#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool on a machine with no CPU or memory to spare. This needs one CPU that
# nothing else disturbs, such as QEMU with -icount, and cgroup v2 on /sys/fs/cgroup.
# shellcheck disable=SC2016,SC2094,SC2317
# shellcheck source=tool_lib.sh
. "$(dirname "$0")/tool_lib.sh"

# To wait for a file system of the host's would take the CPU's load away.
programs=$(mktemp -d)
cp "$(command -v bloodtest)" "$HERE/sick_load" "$programs"
PATH=$programs:$PATH

# load MODE NUMBER [CGROUP]: its pid is then in $!.
load() {
	mkfifo ready
	(
		[[ -z ${3:-} ]] || echo 0 >"$3/cgroup.procs"
		exec sick_load "$1" "$2"
	) &
	: <ready
	rm ready
}

# policies [PREFIX...] bloodtest [OPTION...]: prints the tool's and its command's, in the window.
policies() {
	"$@" -o report -- awk 'BEGIN {
		getline <"/proc/self/stat"; own = $41
		getline <("/proc/" $4 "/stat"); print $41, own }' | tee /dev/stderr
}

only_the_tool_is_real_time() {
	[[ $(policies bloodtest) == '1 0' ]]
}

nothing_is_real_time_unless_wanted_and_allowed() {
	[[ $(policies bloodtest --no-boost) == '0 0' ]]
	[[ $(policies nice bloodtest) == '0 0' ]]
	[[ $(policies chrt --batch 0 bloodtest) == '3 3' ]]
	[[ $(policies setpriv --bounding-set -sys_nice bloodtest) == '0 0' ]]
	grep 'accounted for' report
}

# A full pipe holds it in the middle of its report.
priority_is_given_back_after_the_window() {
	mkfifo pipe
	exec 3<>pipe
	head -c 65536 /dev/zero >&3
	bloodtest -d 10ms >pipe &
	eventually grep -q pipe_write /proc/$!/wchan
	[[ $(cut -d' ' -f41 /proc/$!/stat) == 0 ]]
}

# The two walks of /proc take more than the whole budget.
others_lose_the_cpu_for_500_ms_at_most() {
	load asleep 5000
	load gaps 50 >gaps
	bloodtest --source proc --format json >json
	cat gaps
	holds '.cost_ns > 600e6 and .dropped.threads == 0'
	awk '{ sum += $1 } END { exit !(sum > 250 && sum <= 500) }' gaps
}

# crowded THREADS OPTION...: a checkup, taken with that many threads spinning.
crowded() {
	local crowd

	chrt --fifo --reset-on-fork -p 50 "$BASHPID"
	load runnable "$1"
	crowd=$!
	bloodtest "${@:2}" --format json >json
	kill -KILL "$crowd"
	wait "$crowd" || true
	chrt --other -p 0 "$BASHPID"
	holds '.processes[0] | .comm == "sick_load" and (.cpu_ns / $window | near(1; 0.05))' \
		--argjson window "$(jq .window_ns json)"
	holds '.window_ns as $window | all(.processes[].threads[]; .wait_ns <= $window)'
	jq -c '.dropped, .findings[].summary' json
	holds '.dropped.threads == 0 and [.findings[].id] == ["cpu-saturated"]'
}

the_window_is_on_time_behind_a_crowd() {
	crowded 1000
	holds '.ran_long == false and .sampling.unread_files > 0'
}

a_slow_walk_of_proc_drops_nobody_and_invents_nothing() {
	crowded 200 --source proc --no-boost
	holds 'any(.caveats[]; test("scaled to the window"))'
}

little_memory_costs_records_and_not_the_application() {
	local group=/sys/fs/cgroup/sick

	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$group"
	on_exit "rmdir $group"
	echo 60M >"$group"/memory.max
	load storm 56 "$group"
	(echo 0 >"$group"/cgroup.procs; exec bloodtest record -d 5s -o saved.bt)
	grep -x 'oom_kill 0' "$group"/memory.events
	kill $!
	bloodtest report --show all saved.bt | tee text
	shows '^Memory was short'
	shows 'counts and sums are lower bounds'
	shows '^sick_load x[0-9]+\+ '
	bloodtest report --format json saved.bt >json
	holds '.verdict != "healthy" and
	       any(.vitals[]; .name == "short_lived_cpu" and .at_least)'
}

(($#)) || set -- only_the_tool_is_real_time nothing_is_real_time_unless_wanted_and_allowed \
	priority_is_given_back_after_the_window others_lose_the_cpu_for_500_ms_at_most \
	the_window_is_on_time_behind_a_crowd a_slow_walk_of_proc_drops_nobody_and_invents_nothing \
	little_memory_costs_records_and_not_the_application
run_tests "$@"
