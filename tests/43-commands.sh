#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Makefile's commands and the scripts behind them, as a newcomer meets them.
# Also on: ports
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

cd "$TOP"

# The least that passes for a kernel's source.
small_tree() {
	mkdir "$1"
	printf 'VERSION = 6\nPATCHLEVEL = %s\n' "$2" >"$1/Makefile"
	echo '/*' >"$1/.gitignore"
	touch "$1/Kbuild"
}

# fetch VARIABLE=VALUE: into a cache of its own, which must then hold that source.
fetch() {
	env -u KERNEL -u KSRC -u KERNEL_URL -u BLOODTEST_OUT BLOODTEST_CACHE="$cache" "$1" scripts/source
	own_git -C "$cache"/*/linux show base:Makefile | grep -x 'PATCHLEVEL = 12'
}

from_a_url() {
	local cache=$TMP/url-cache

	small_tree "$TMP/stable" 12
	own_git init -q -b linux-6.12.y "$TMP/stable"
	own_git -C "$TMP/stable" add -f .
	own_git -C "$TMP/stable" commit -qm 6.12
	own_git -C "$TMP/stable" checkout -qb master
	sed -i s/12/13/ "$TMP/stable/Makefile"
	own_git -C "$TMP/stable" commit -qam 6.13
	fetch KERNEL_URL="file://$TMP/stable"
}

resumes() {
	local cache=$TMP/directory-cache

	small_tree "$TMP/directory" 12
	fetch KSRC="$TMP/directory" 2>&1 | grep Getting
	[[ ! -e $TMP/directory/.git ]]
	# As if it had been killed in its second step.
	rm "$cache"/*/ready
	rm -r "$cache"/*/linux/.git/refs
	fetch KSRC="$TMP/directory" 2>"$TMP/again"
	grep 'under git' "$TMP/again"
	[[ $(cat "$TMP/again") != *Getting* ]]
}

bad_choices() {
	fails_with 'KERNEL=5.4 is none of: 6.12 7.3' make -s demo KERNEL=5.4
	fails_with 'ARCH=vax is none of' make -s demo ARCH=vax
}

bad_sources() {
	local cache=$TMP/bad-cache

	small_tree "$TMP/old" 1
	fails_with 'wrong version.*Linux 6.1,' fetch KSRC="$TMP/old"
	fails_with 'not the top of a Linux source tree' fetch KSRC="$TMP/nothing"
	# git's own complaint, from the step's log.
	fails_with 'does not appear to be a git repository' fetch KERNEL_URL="file://$TMP/nothing"
}

without_apt() {
	local name

	mkdir "$TMP/bin"
	for name in dirname realpath sha256sum cut nproc gcc; do
		ln -s "$(command -v "$name")" "$TMP/bin"
	done
	fails_with 'qemu-system-x86_64 \(in Debian: qemu-system-x86\)' \
		env PATH="$TMP/bin" scripts/deps demo
}

make_run() {
	# shellcheck disable=SC2016 # it is for the guest to expand
	fails_with 'Error 7' make -s run CMD='echo "$(uname -n)"'"'s \$HOME'; exit 7" >"$TMP/run"
	grep -xF "guests \$HOME" "$TMP/run"
}

make_shell() {
	# What is typed before the prompt is lost, so keep typing a line of which no tail exits.
	# shellcheck disable=SC2016 # it is for the guest to work out
	{ while echo 'e=ex; echo I am $((6 * 7)); ${e}it'; do sleep 1; done || true; } 2>/dev/null |
		timeout 120 scripts/guest --shell | grep -a 'I am 42' || [[ ${PIPESTATUS[*]:1} == '0 0' ]]
}

make_demo() {
	make -s demo | tee "$TMP/demo"
	grep -q 'short-lived' "$TMP/demo"
}

check "the source can be cloned from KERNEL_URL" from_a_url
check "the source can be KSRC, and an interrupted fetch resumes" resumes
check "a source that will not do is explained" bad_sources
check "a version or a machine that there is none of is explained" bad_choices
check "without apt, what is missing is named" without_apt
check "make run gives the command's output and status" make_run
check "the guest has a prompt" make_shell
check "a warning in the guest's log fails the run" \
	fails_with 'logged the warnings' guest -- 'echo "<4>something is off" >/dev/kmsg'
check "a guest that hangs is stopped" fails_with 'still running' guest --timeout 1 -- sleep 600
check "make demo ends with a report" make_demo
