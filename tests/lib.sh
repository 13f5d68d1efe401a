# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites in this directory. A suite prints a line "ok - WHAT" or
# "not ok - WHAT" for each test; scripts/test counts them, and counts a skip, a
# silent suite and a bad exit status as failures.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"
# shellcheck source=tools/testing/selftests/bloodtest/tap.sh
. "$TOP/tools/testing/selftests/bloodtest/tap.sh"
temp_dir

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
		tail -n 60 "$TMP/check.log" | sed 's/^/# /'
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

# guest_has OPTION: whether the guest's kernel was built with it.
guest_has() {
	grep -qx "CONFIG_$1=y" "$WORK/images/guest$FOREIGN/.config"
}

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
