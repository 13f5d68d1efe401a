#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Code that comes and goes: that of a JIT, a module and a BPF program.
# shellcheck disable=SC2119,SC2317 # run_tests calls the tests by name
# shellcheck source=profile_lib.sh
. "$(dirname "$0")/profile_lib.sh"

# jit [WRAPPER...]: starts one, and leaves its perf map in "map" and the place for it in $map.
jit() {
	start "$@" "$LOAD" generate ready generated
	echo "$(head -n 1 started) Compiled method(int)" >map
	map=/tmp/perf-$!.map
	on_exit "rm -f $map"
}

a_perf_map_names_generated_code() {
	jit setpriv --reuid 1000
	install -o 1000 map "$map"
	sample_others
	spends profile_load 'Compiled method(int)'
}

a_perf_map_names_the_code_of_a_process_that_exited() {
	local pid

	open_window
	"$LOAD" generate generated=100 >started &
	pid=$!
	wait "$pid"
	on_exit "rm /tmp/perf-$pid.map"
	echo "$(<started) compiled" >"/tmp/perf-$pid.map"
	close_window
	spends profile_load compiled
}

a_perf_map_is_found_in_a_container() {
	local pid

	start unshare -mpf --kill-child sh -c \
		"exec <$LOAD; mount -t tmpfs none /tmp
		 exec /proc/self/fd/0 name jit generate ready generated"
	pid=$(pgrep -P $!)
	echo "$(head -n 1 started) contained" >"/proc/$pid/root/tmp/perf-1.map"
	sample_others
	spends jit contained
}

perf_maps_that_are_not_its_own_give_addresses() {
	local way

	jit
	for way in "mkfifo $map" "ln -s $PWD/map $map" "ln map $map" "install -o 1000 map $map" \
		"cp map $map && touch -d '1 hour ago' $map"; do
		eval "$way"
		sample_others
		nameless profile_load '[anon]'
		holds '.sampling.unread_files == 0'
		rm "$map"
	done
	cp map "$map"
	sample_others
	spends profile_load 'Compiled method(int)'
}

unmapped_code_is_unknown() {
	sample -- "$LOAD" generate generated=100 unmap
	holds 'of("profile_load") | own |
	       share(.object == "[unknown]" and .symbol == null and .offset == null) > 0.7'
}

# has_run COMM: it has had a tenth of a second of CPU time.
has_run() {
	(($(cut -d ' ' -f 15 "/proc/$(pgrep -x "$1")/stat") * 10 >= $(getconf CLK_TCK)))
}

address_of() {
	awk -v name="$1" '$3 == name { print $1 }' /proc/kallsyms
}

a_module_is_named() {
	load_module bloodtest_spin_a
	sample_others
	holds 'of("spin_a") | share(.symbol == "spin_in_a" and .kernel and
				    .object == "[bloodtest_spin_a]") > 0.7'
}

# Where the second module lands is up to the kernel, so try until it is the same place.
a_module_is_never_named_after_its_successor() {
	local first

	# A kernel that keeps modules' code in huge pages moves on once one is empty.
	load_module bloodtest_gate
	for _ in {1..10}; do
		open_window
		load_module bloodtest_spin_a
		first=$(address_of spin_in_a)
		eventually has_run spin_a
		rmmod bloodtest_spin_a
		load_module bloodtest_spin_b
		eventually has_run spin_b
		close_window
		[[ $(address_of spin_in_b) != "$first" ]] || break
		rmmod bloodtest_spin_b
	done
	[[ $(address_of spin_in_b) == "$first" ]]
	holds 'of("spin_a") | total >= 5 and all(.object != "[bloodtest_spin_b]") and
	       share(.symbol == null or .symbol == "spin_in_a") > 0.7'
	holds 'of("spin_b") | share(.symbol == "spin_in_b") > 0.7'
}

a_bpf_program_is_never_named_after_its_successor() {
	local switch

	for switch in /proc/sys/net/core/bpf_jit_{enable,kallsyms}; do
		on_exit "echo $(<"$switch") >$switch"
		echo 1 >"$switch"
	done
	open_window
	start profile_bpf
	close_window
	bloodtest report --format folded checkup.bt >stacks
	grep -q '^second;.*;bpf_prog_[0-9a-f]*_second_\[k\] ' stacks
	grep -qE '^first;.*;(\[unknown\]|bpf_prog_[0-9a-f]*_first)_\[k\] ' stacks
	[[ $(grep -c '^first;.*_second' stacks) == 0 ]]
	holds 'of("between") | any(.object == "[bpf]")'
}

run_tests a_perf_map_names_generated_code a_perf_map_names_the_code_of_a_process_that_exited \
	a_perf_map_is_found_in_a_container perf_maps_that_are_not_its_own_give_addresses \
	unmapped_code_is_unknown a_module_is_named a_module_is_never_named_after_its_successor \
	a_bpf_program_is_never_named_after_its_successor
