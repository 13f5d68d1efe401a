#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Makefile's commands and the scripts behind them, as a newcomer meets them.
# Tier: all
# Needs: guest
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
		env PATH="$TMP/bin" scripts/deps guest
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

# in_suite BODY: "make check" on a copy of the checkout, with that as its only suite.
in_suite() {
	rm -f "$TMP"/clone/tests/[0-9]*
	printf '%s\n' '#!/bin/bash' '# Tier: check' '# Needs:' '# Also on: ports' "$1" \
		>"$TMP/clone/tests/01-planted.sh"
	chmod +x "$TMP/clone/tests/01-planted.sh"
	BLOODTEST_OUT=$TMP/out "$TMP/clone/scripts/test" "${2:---check}"
}

failures_are_counted() {
	fresh_clone "$TMP/clone"
	in_suite 'echo ok' | grep -x '1 passed, 0 failed'
	fails_with '^1 passed, 1 failed$' in_suite 'echo ok; echo not ok'
	fails_with '^1 passed, 1 failed$' in_suite 'echo ok; exit 3'
	fails_with '^0 passed, 1 failed$' in_suite 'echo "ok # SKIP"'
	fails_with 'no test ran' in_suite true
}

only_what_passed_is_skipped() {
	local suite="echo >>$TMP/runs; test -e $TMP/mended && echo ok"

	fails_with '1 failed$' in_suite "$suite" --all
	touch "$TMP/mended"
	in_suite "$suite" --all
	in_suite "$suite" --all | tee /dev/stderr | grep -x '1 passed, 0 failed'
	[[ $(wc -l <"$TMP/runs") == 2 ]]
	echo >>"$TMP/clone/kernel/bloodtest/Makefile"
	in_suite "$suite" --all
	[[ $(wc -l <"$TMP/runs") == 3 ]]
}

a_kept_guest_is_clean() {
	local id='cat /proc/sys/kernel/random/boot_id' first

	first=$(guest --keep -- "sleep 600 & touch file; mount -t tmpfs none /mnt; $id")
	[[ $(guest --keep -- "! pgrep sleep && ! test -e file && ! mountpoint -q /mnt && $id") == "$first" ]]
	fails_with 'logged the warnings' guest --keep -- 'echo "<4>something is off" >/dev/kmsg'
	[[ $(guest --keep -- "$id") == ????????-* && $(guest --keep -- "$id") != "$first" ]]
}

tool_and_manual_are_not_the_kernel() {
	echo >>"$TMP/clone/tools/bloodtest/main.c"
	echo >>"$TMP/clone/Documentation/admin-guide/bloodtest/index.rst"
	cp kernel/bloodtest/Makefile "$TMP/clone/kernel/bloodtest"
	[[ -z $("$TMP/clone/scripts/build" 2>&1) ]]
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
check "a guest that is kept is cleaned, and is not kept after a failure" a_kept_guest_is_clean
check "a skip, silence and a bad status count as failures" failures_are_counted
check "make test-all skips a suite only if it passed on the same files" only_what_passed_is_skipped
check "an edit to the tool or the manual does not enter kbuild" tool_and_manual_are_not_the_kernel
