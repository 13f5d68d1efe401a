#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Whole stacks without frame pointers, and names for stripped code. For x86-64 and arm64.
# shellcheck disable=SC2016,SC2119,SC2317 # run_tests calls the tests by name
# shellcheck source=stacks_lib.sh
. "$(dirname "$0")/stacks_lib.sh"

SHAPES=$HERE/stacks_load
FROM_MAIN='^stacks_load;_start;__libc_start_main;[^;]+;main;outer;middle'

# shape NAME [MILLISECONDS]
shape() {
	sample -- "$SHAPES" "$1" "${2:-300}"
	stacks_of stacks_load
}

callers_are_found_with_no_frame_pointers() {
	shape plain
	at_least 80 "$FROM_MAIN;inner(;.*)?"
	are_whole stacks_load 'a C program'
	holds '.sampling | .unwound_stacks == .user_stacks and .whole_stacks > 50'
	bloodtest report --show all checkup.bt | grep -E 'Whole user stacks: [0-9.]+%'
}

stacks_cross_the_c_library_and_a_signal() {
	shape libc
	at_least 80 "$FROM_MAIN;through_libc;.*qsort.*;compare;inner(;.*)?"
	shape signal
	at_least 80 "$FROM_MAIN;through_signal;(raise|gsignal);.*;handler;inner(;.*)?"
}

stacks_cross_the_vdso_and_the_plt() {
	shape vdso
	at_least 20 "$FROM_MAIN;in_vdso;clock_getres;[^;]*clock_getres"
	are_whole stacks_load 'in the vDSO'
	shape plt 600
	at_least 1 "$FROM_MAIN;in_plt;rand_r@plt"
	are_whole stacks_load 'in the PLT'
}

a_thread_has_its_own_entry() {
	shape thread
	at_least 80 '^stacks_load;[^[;][^;]*;[^;]+;thread_main;outer;middle;inner(;.*)?'
}

children_of_5_ms_are_whole() {
	sample -F 199 -- profile_load repeat=300 "$SHAPES" plain 5
	stacks_of stacks_load
	are_whole stacks_load 'children of 5 ms'
}

a_stack_that_is_too_large_is_marked() {
	shape large
	at_least 80 '^stacks_load;\[deeper\];(too_large;)?middle;inner(;.*)?'
	holds '.sampling | .whole_stacks < .unwound_stacks - 50'
}

a_stack_that_loops_is_cut() {
	start "$SHAPES" loop 0
	sample_others
	stacks_of stacks_load
	at_least 100 '^stacks_load;\[deeper\](;\[anon\][^;]*)+'
	awk -F';' 'NF > 4 { exit 1 }' stacks
}

a_program_cannot_forge_kernel_frames() {
	start "$SHAPES" mark 0
	sample_others
	holds '[.profile[] | select(.comm == "stacks_load")] |
		any(.kernel | not) and all(.symbol != null or (.kernel | not))'
}

# section FILE NAME: prints its offset and size.
section() {
	objdump -h "$1" | awk -v name="$2" '$2 == name { print "0x" $6, "0x" $3 }'
}

damaged_tables_give_short_stacks() {
	local name offset size callers="^[^;]*;\[deeper\]|$FROM_MAIN;.*compare"

	# arm64's C library has frame pointers, which lead past the functions that have none.
	[[ $HOSTTYPE != aarch64 ]] ||
		callers+='|^stacks_load;_start;__libc_start_main;outer;through_libc;qsort_r'
	for name in .eh_frame .eh_frame_hdr; do
		cp "$SHAPES" stacks_load
		read -r offset size < <(section stacks_load "$name")
		head -c $((size - 4)) /dev/zero | tr '\0' '\177' |
			dd of=stacks_load bs=1 seek=$((offset + 4)) conv=notrunc status=none
		sample -- ./stacks_load libc 200
		stacks_of stacks_load
		at_least 80 "($callers);inner(;.*)?"
	done
	# Its section headers are at the end, and it runs without them.
	cp "$SHAPES" stacks_load
	truncate -s -100 stacks_load
	sample -- ./stacks_load plain 200
	holds 'of("stacks_load") | total > 20'
}

a_secret_on_a_stack_stays_there() {
	local format

	export SECRET=Tr0ub4dor-and-3x
	start "$SHAPES" secret 1 stay
	# Only a wait that has lasted is given a stack.
	sleep 1
	sample --pid $! -- "$SHAPES" secret 200
	holds '.processes[].threads[].asleep.user_stack // empty | index("with_secret")'
	mv checkup.bt asleep.bt
	shape secret
	at_least 80 "$FROM_MAIN;with_secret;inner(;.*)?"
	for format in text json html folded prometheus; do
		bloodtest report --all --format "$format" checkup.bt >"checkup.$format"
		bloodtest report --all --format "$format" asleep.bt >"asleep.$format"
	done
	# As text, or as a word from the start of it that was taken for an address
	[[ $(cat checkup.* asleep.* | grep -acE 'Tr0ub4|r-and-3|6f64346275307254') == 0 ]]
}

# The budget follows the memory that the tool's cgroup has left.
with_little_memory_the_rest_is_by_frame_pointers() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	new_cgroup small
	echo 24M >"$cgroup/memory.max"
	start "$SHAPES" thread 0
	(echo 0 >"$cgroup/cgroup.procs"; exec bloodtest record --source "$SOURCE" -o checkup.bt \
		-F 199 -- "$SHAPES" large 1000)
	report
	holds '.sampling | .unwound_stacks < .user_stacks and .unwinding_reason != null'
	bloodtest report --show all checkup.bt | grep 'by frame pointers alone'
}

a_deadlock_shows_each_threads_callers() {
	local switches

	start "$SHAPES" deadlock 0
	sleep 2
	switches=$(cat /proc/$!/task/*/schedstat)
	take --no-profile
	[[ $(cat /proc/$!/task/*/schedstat) == "$switches" ]]
	holds '.findings[] | select(.id == "deadlock").chain | all(.user_stack_whole) and
	       (map(.user_stack | join("<") | capture("<take_both<(?<rest>.*)").rest) | sort |
		(.[0] | test("^deposit<(deadlock<)?middle<outer<main<")) and
		(.[1] | test("^withdraw<")))'
	bloodtest report checkup.bt | tr -d ' \n' | grep 'mutex_lock<take_both<withdraw'
	bloodtest report --format folded --off-cpu checkup.bt |
		grep -E '^stacks_load;\[futex\];_start;.*;main;outer;.*;take_both;'
}

the_report_on_a_process_has_its_paths() {
	start "$SHAPES" thread 0
	sample_others --pid $!
	bloodtest report checkup.bt >text
	cat text
	grep -A 1 '^HOTTEST PATHS' text | grep '%  inner < middle < outer < thread_main'
	sed -n '/^THREADS ASLEEP/,/^$/p' text | tr -d ' \n' | grep '<middle<outer<main'
}

a_process_with_no_main_thread_keeps_its_names() {
	mkdir root
	ldd "$SHAPES" | grep -o '/[^ ]*' | xargs cp -L --parents -t root
	# pthread_exit() loads this.
	cp -L --parents /lib/*/libgcc_s.so.1 root
	cp "$SHAPES" root
	start unshare -m sh -c 'mkdir jail && mount -t tmpfs none jail && cp -r root/* jail &&
		exec chroot jail /stacks_load orphan 0'
	eventually grep -q '^State:.Z' /proc/$!/status
	sample_others
	holds '.processes[] | select(.comm == "stacks_load").cmdline == "/stacks_load orphan 0"'
	stacks_of stacks_load
	at_least 80 ';thread_main;outer;middle;inner(;.*)?'
}

a_sandbox_that_takes_the_names_is_told() {
	"$SHAPES" sandbox 0 bloodtest --source "$SOURCE" --show profile -- "$SHAPES" plain 100 |
		grep 'openat2() was refused'
}

# Leaves "stacks_load" stripped, and its symbols in "symbols".
strip_shapes() {
	objcopy --only-keep-debug "$SHAPES" symbols
	objcopy --strip-all "$SHAPES" stacks_load
}

unnamed_frames_are_merged_by_function_and_named_later() {
	local id

	id=$(readelf -n "$SHAPES" | sed -n 's/.*Build ID: //p')
	strip_shapes
	sample -- ./stacks_load plain 300
	holds "of(\"stacks_load\") | own | max_by(.samples).build_id == \"$id\" and
	       max_by(.samples).offset == $((0x$(nm "$SHAPES" | sed -n 's/ t inner$//p')))"
	holds '.sampling.advice | test("stacks_load with no names.*debug package")'

	rm stacks_load
	mkdir -p "debug/.build-id/${id::2}"
	mv symbols "debug/.build-id/${id::2}/${id:2}.debug"
	mount --bind debug /usr/lib/debug
	on_exit 'umount /usr/lib/debug'
	stacks_of stacks_load
	[[ $(grep -c inner stacks) == 0 ]]
	stacks_of stacks_load --symbols
	at_least 80 "$FROM_MAIN;inner(;.*)?"
}

embedded_symbols_are_read() {
	strip_shapes
	objcopy --strip-debug symbols
	xz symbols
	objcopy --add-section .gnu_debugdata=symbols.xz stacks_load
	sample -- ./stacks_load plain 200
	stacks_of stacks_load
	at_least 80 "$FROM_MAIN;inner(;.*)?"
}

# The series' own test machine has no seccomp.
[[ $SOURCE == kernel ]] || set -- a_sandbox_that_takes_the_names_is_told
run_tests "$@" callers_are_found_with_no_frame_pointers \
	stacks_cross_the_c_library_and_a_signal \
	stacks_cross_the_vdso_and_the_plt a_thread_has_its_own_entry children_of_5_ms_are_whole \
	a_stack_that_is_too_large_is_marked a_stack_that_loops_is_cut \
	a_program_cannot_forge_kernel_frames damaged_tables_give_short_stacks \
	with_little_memory_the_rest_is_by_frame_pointers a_secret_on_a_stack_stays_there \
	a_process_with_no_main_thread_keeps_its_names a_deadlock_shows_each_threads_callers \
	embedded_symbols_are_read the_report_on_a_process_has_its_paths \
	unnamed_frames_are_merged_by_function_and_named_later
