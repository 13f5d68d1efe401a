#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool's figures to 1%. This needs a machine that nothing else disturbs, such
# as QEMU with -icount, and cgroup v2 on /sys/fs/cgroup. It overwrites $BLOODTEST_DISK.
# shellcheck disable=SC2016,SC2317
# shellcheck source=tool_lib.sh
. "$(dirname "$0")/tool_lib.sh"

if [[ ! -b ${BLOODTEST_DISK:-} ]]; then
	echo "1..0 # SKIP needs a block device to overwrite in BLOODTEST_DISK"
	exit 4
fi

# BLOODTEST_HAS_TIMED_IDLE, in the flags of the last checkup's header
has_timed_idle() {
	(($(od -An -j52 -N4 -tu4 saved.bt) & 0x08))
}

# Runs the children once unmeasured, so that no file is read in the window. Opening one may
# still leave the CPU idle. Where idle time is sampled, that can put the busy time off by a
# tick each time, so a filler takes it.
measure_children() {
	checkup -- tool_load children 1 1 >/dev/null
	[[ $SOURCE != kernel ]] || has_timed_idle || spin filler chrt --idle 0
	checkup -- tool_load children "$@" >wait4
}

# children_match_wait4 COUNT SHARE
children_match_wait4() {
	figure "worst child against wait4" "$(jq -s . wait4)"' as $all |
		INDEX(.processes[]; .pid) as $by |
		[$all[] | $by["\(.pid)"].cpu_ns / .cpu_ns - 1 | fabs] |
			"\(max * 1e4 | round / 100)%"'
	holds 'INDEX(.processes[]; .pid) as $by | ($wait4 | length) == $count and
	       all($wait4[]; .cpu_ns as $wanted | $by["\(.pid)"].cpu_ns | near($wanted; $share))' \
		--slurpfile wait4 wait4 --argjson count "$1" --argjson share "$2"
}

time_adds_up_with_5_ms_children() {
	measure_children 100 5000
	figure_balance "5 ms children"
	# Not against the window: that grows while a guest waits for its host to open a file.
	holds '(named("burner") | map(.cpu_ns) | add) as $children |
	       $children >= 500e6 and
	       $children > 0.95 * (.balance.busy_ns - (named("filler")[0].cpu_ns // 0))'
	# Without the series, the busy time comes in ticks.
	holds '(if .source == "kernel" then 0.01 else 0.02 end) as $share |
	       .balance | .busy_ns as $busy | .attributed_ns | near($busy; $share)'
	holds '.balance | .busy_ns == .attributed_ns + .residual_ns'
	# Debian's kernels do not time interrupts.
	holds '(.balance.interrupt_ns == null) == $off' --argjson off \
		"$(grep -qE 'tsc=noirqtime|SMP.*Debian' /proc/{cmdline,version} &&
		   echo true || echo false)"
	shows '^(9[89]|10[01])\.[0-9]% of busy time accounted for'
	children_match_wait4 100 0.01
}

# Until its last switch, the kernel's figure for such a child can be a tick behind.
children_that_never_read_their_clock_add_up() {
	measure_children 200 5000 unaware
	figure_balance "5 ms children that never read their clock"
	holds '.balance | .busy_ns as $busy | .attributed_ns | near($busy; 0.02)'
	children_match_wait4 200 0.02
	holds '.sampling.frequency_hz as $rate | (named("burner") | map(.cpu_ns) | add) as $ns |
	       [.profile[] | select(.comm == "burner")] |
	       (map(.samples) | add | near($ns * $rate / 1e9; 0.1)) and
	       any(.symbol // "" | test("^(burn|children)"))'
}

# From the device, the last steps of each exit are in nobody's figures. Here they add up.
residual_shows_what_200_us_children_hide() {
	measure_children 500 200
	figure_balance "200 us children"
	holds '.balance | .attributed_ns > 0.9 * .busy_ns'
	holds 'if .source == "kernel" then .balance.residual_ns > 0
	       else .balance | (.residual_ns | fabs) <= .tolerance_ns + 0.01 * .busy_ns end'
}

every_2_ms_child_is_there_and_its_parent_is_named() {
	measure_children 400 2000
	holds '(named("burner") | map(.pid) | sort) == ($wait4 | map(.pid) | sort)' \
		--slurpfile wait4 wait4
	holds '.programs[0] | .comm == "burner" and .count == 400 and
	       .parent_comm == "tool_load" and
	       (.cpu_ns | near($wait4 | map(.cpu_ns) | add; 0.02))' --slurpfile wait4 wait4
	shows '^burner x400 \(exited\) +[0-9]+%'
	shows "^  started by tool_load\[$(jq .command_pid json)\]"
}

cgroup_agrees_with_cpu_stat() {
	local group=/sys/fs/cgroup/tool_exact before usage

	mkdir "$group"
	on_exit "rmdir $group"
	# A thread that moves is charged wholly to one cgroup, so move before the window.
	mkfifo go finished
	(
		echo 0 >"$group/cgroup.procs"
		while read -r <go; do
			tool_load children 30 5000 >/dev/null
			echo >finished
		done
	) &
	echo >go
	read -r <finished
	sleep 0.1
	read -r _ before <"$group/cpu.stat"
	checkup -- bash -c 'echo >go; read -r <finished; sleep 0.1'
	read -r _ usage <"$group/cpu.stat"
	usage=$((usage - before))
	figure "cgroup against cpu.stat" \
		"[.cgroups[] | select(.path == \"/tool_exact\")][0].cpu_ns /
		$usage * 10 | round / 100 | \"\\(.)%\""
	holds "cgroup(\"/tool_exact\").cpu_ns | near($usage * 1000; 0.01)"
}

exec_leaves_one_process_under_its_last_name() {
	checkup -- tool_load burn wrapper 50000 tool_load burn burner 70000
	holds 'named("wrapper") == [] and ([.processes[].pid] | length == (unique | length))'
	holds '.command_pid as $pid | only("burner") | .pid == $pid and
	       .cpu_ns >= 1.2e8 and .cpu_ns < 1.3e8'
}

process_is_the_sum_of_its_threads() {
	# Once unmeasured, so that the writer reads no code from the disk.
	tool_load threads 1000 "$BLOODTEST_DISK"
	checkup -- tool_load threads 200000 "$BLOODTEST_DISK"
	holds 'only("tool_load") | .cpu_ns == (.threads | map(.cpu_ns) | add) and
	       .write_bytes == 1048576'
	holds 'only("tool_load").threads | INDEX(.comm) | length == 3 and .spinner.cpu_ns >= 2e8 and
	       .tool_load.cpu_ns < 5e6 and .tool_load.write_bytes == 0 and
	       .writer.write_bytes == 1048576'
	bloodtest report saved.bt --pid "$(jq .command_pid json)" >text
	shows '^spinner\[[0-9]+\] \(exited\)'
	shows '^writer\[[0-9]+\] \(exited\) .* 1\.0 M'
}

direct_io_is_the_childrens_to_the_byte() {
	local copy="dd if=$BLOODTEST_DISK of=$BLOODTEST_DISK bs=12k count=7"

	copy+=' iflag=direct oflag=direct status=none'
	# Once unmeasured, so that dd's own files are in memory.
	bash -c "$copy; :"
	checkup -- bash -c "for i in {1..10}; do $copy; done"
	holds 'named("dd") | length == 10 and all(.read_bytes == 86016 and .write_bytes == 86016)'
	holds '.command_pid as $pid | .processes[] | select(.pid == $pid) | .write_bytes == 0'
	holds '.command_pid as $pid | .exits_by_parent[] | select(.parent_pid == $pid) |
	       .count == 10 and .write_bytes == 860160 and .parent_comm == "bash"'
	shows '^bash\[[0-9]+\]: 10 exited .* 840 K +840 K$'
}

odd_names_stay_text() {
	local names=('a) R 1 (b' '' $'new\nline' $'\e[2Jesc' 'quo"te'
		'back\slash' 'semi;colon' '<script>')

	checkup -- bash -c 'for name; do tool_load burn "$name" 50000; done' - "${names[@]}"
	holds '. as $all | all($names[]; . as $name | $all | only($name).cpu_ns |
	       . >= 5e7 and . < 5.5e7)' \
		--argjson names "$(jq -n '$ARGS.positional' --args "${names[@]}")"
	for name in 'a) R 1 (b' '' 'new\nline' '\x1b[2Jesc' 'quo"te' \
		'back\\slash' 'semi;colon' '<script>'; do
		sed -nE '/^WHO/,/^$/s/\[[0-9]+\] \(exited\).*//p' text |
			grep -cxF -- "$name" | grep -qx 1
	done
	[[ $(cat text json) != *$'\e'* ]]
}

(($# == 0)) || run_tests "$@"
run_tests time_adds_up_with_5_ms_children children_that_never_read_their_clock_add_up \
	residual_shows_what_200_us_children_hide \
	every_2_ms_child_is_there_and_its_parent_is_named cgroup_agrees_with_cpu_stat \
	exec_leaves_one_process_under_its_last_name process_is_the_sum_of_its_threads \
	direct_io_is_the_childrens_to_the_byte odd_names_stay_text
