#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The patches apply with quilt and b4, and "make apply" refuses what it should.
# Tier: all
# Needs: tree mail docs
# Also on: ports
# shellcheck source=tests/series.sh
. "$(dirname "$0")/series.sh"

by_quilt() {
	reset_scratch
	QUILT_PATCHES=$SERIES/patches QUILT_SERIES=$SERIES/series quilt --quiltrc - push -aq
	rm -r .pc
	git add -f .
	is_the_sources "$(git write-tree)"
}

by_b4() {
	reset_scratch
	make -s -C "$TOP" mbox >"$TMP/thread.mbox"
	XDG_CACHE_HOME=$TMP XDG_DATA_HOME=$TMP b4 --offline-mode shazam -m "$TMP/thread.mbox"
	is_the_sources HEAD
}

same_bytes() {
	"$TOP/scripts/series" "$TMP/first"
	LC_ALL=C.UTF-8 TZ=Asia/Tokyo "$TOP/scripts/series" "$TMP/second"
	diff -r "$TMP/first" "$TMP/second"
}

state() {
	git rev-parse HEAD
	git status --porcelain --ignored
	git diff HEAD
	ls "$(git rev-parse --git-path rebase-apply)" 2>/dev/null || true
}

# refused PATTERN COMMAND: after COMMAND, "make apply" says PATTERN and changes nothing.
refused() {
	reset_scratch
	"${@:2}"
	state >"$TMP/before"
	fails_with "$1" apply
	state | diff "$TMP/before" -
}

commit_edit() {
	sed -i "$1" "$2"
	git commit -qm "An edit" "$2"
}

hook_that_refuses() {
	mkdir -p "$TMP/hooks"
	printf '#!/bin/sh\ntest ! -d kernel/bloodtest\n' >"$TMP/hooks/pre-applypatch"
	chmod +x "$TMP/hooks/pre-applypatch"
	export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=$TMP/hooks
}

check "quilt push -a gives the same" by_quilt
check "b4 shazam gives the same" by_b4
check "make series gives the same bytes each time" same_bytes
check "make apply leaves a dirty tree alone" refused "dirty tree" sed -i 1d kernel/fork.c
check "make apply leaves an untracked file alone" \
	refused "bloodtest.h is in the way" touch include/linux/bloodtest.h
check "make apply refuses a wrong version" \
	refused "wrong version.*\.1," commit_edit 's/^PATCHLEVEL = .*/PATCHLEVEL = 1/' Makefile
check "make apply names a conflict" \
	refused "conflict: .*exit" commit_edit '/exit_tasks_rcu_start/d' kernel/exit.c
check "make apply backs out if git am stops halfway" refused "git am failed" hook_that_refuses
reset_scratch
