# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites in this directory. A suite prints a line "ok - WHAT" or
# "not ok - WHAT" for each test; scripts/test counts them, and counts a skip, a
# silent suite and a bad exit status as failures. It reads these lines of a suite:
#
#   Tier:     check, test or all: the first of "make check", "make test" and
#             "make test-all" to run it
#   Needs:    what to install and build, as scripts/prepare takes it. A suite that
#             needs "guest" has the host to itself; with "icount" it does not.
#             With "docs", a change of prose makes "make test-all" run it again.
#   Also on:  the other machines that it runs on, and "ports"

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"
# shellcheck source=tools/testing/selftests/bloodtest/tap.sh
. "$TOP/tools/testing/selftests/bloodtest/tap.sh"
temp_dir

# Machines that several suites want, and that are booted once for all of them. A
# suite that changes one for good, or needs a clean history, boots its own.
# Without randomisation, QEMU translates each library once.
# shellcheck disable=SC2034
{
	USUAL=(--keep --disk 64M --disk 64M --append norandmaps)
	ICOUNT=(--keep --icount --disk 16M)
	NOHZ=(--keep --append 'debugfs=off nohz_full=1')
	TWO_NODES=(--keep --disk 64M --append kunit.enable=1)
}

# check WHAT COMMAND...: a test, which passes if COMMAND does. In a function,
# the first command to fail ends it. The output is shown only after a failure.
check() {
	local what=$1 status
	shift

	set +e
	(set -e; "$@") >"$TMP/check.log" 2>&1 </dev/null
	status=$?
	set -e
	if ((status)); then
		tail -n 60 "$TMP/check.log" | awk '{ print "# " $0 }'
		printf 'not '
	fi
	echo "ok - $what"
}

# fails_with PATTERN COMMAND...: COMMAND fails, and says why.
fails_with() {
	local pattern=$1 output
	shift

	if output=$("$@" 2>&1); then
		echo "it succeeded: $output"
		return 1
	fi
	echo "$output"
	grep -qE -- "$pattern" <<<"$output"
}

guest() {
	"$TOP/scripts/guest" "$@"
}

# takes_a_checkup TOOL JQ-TEST [GUEST-OPTION...]: that command line sees five children of
# 5 ms, and its JSON passes the test too.
takes_a_checkup() {
	guest "${@:3}" -- "$1 --format json -- tool_load children 5 5000 | tail -n +6" |
		jq_true "([.processes[] | select(.comm == \"burner\" and .cpu_ns >= 5e6)] | length == 5)
			 and $2"
}

# fresh_clone DIR: of the sources as they are now, committed or not.
fresh_clone() {
	local origin

	origin=$(mktemp -dp "$TMP")
	own_git init -q "$origin"
	own_git -C "$origin" --work-tree="$TOP" add -A
	own_git -C "$origin" commit -qm Sources
	own_git clone -q "file://$origin" "$1"
}

# guest_has OPTION: whether the guest's kernel was built with it.
guest_has() {
	grep -qx "CONFIG_$1=y" "$WORK/images/guest$FOREIGN/.config"
}

! guest_has NUMA 2>/dev/null || TWO_NODES+=(--numa)

# unshared COMMAND: prints it such that it sees no writable disk of the host's,
# for how full that is must not decide the guest's health.
unshared() {
	local script="umount -l /run/guest /run/share; $1"

	echo "unshare --mount sh -c ${script@Q}"
}

# selftests [GUEST-OPTION...] -- COMMAND...: each in turn, in one boot.
selftests() {
	local options=() script='failed=0' command

	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	shift
	for command; do
		script+=$'\n'"$command || { echo \"# exit status \$?:\" ${command@Q}; failed=1; }"
	done
	guest "${options[@]}" -- "$script"$'\n'"exit \$failed" ||
		echo "not ok - the guest ran $* cleanly"
}

# measure [GUEST-OPTION...] -- TEST: also prints the figures that it measured.
measure() {
	selftests --share "$TMP/share" "${@:1:$#-1}" \
		"BLOODTEST_DISK=/dev/vda BLOODTEST_FIGURES=\$SHARE/figures ${*: -1}"
	cat "$TMP/share/figures"
	rm "$TMP/share/figures"
}
