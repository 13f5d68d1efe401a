#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What was written against a release keeps working: its selftests of the device and of
# debugfs, built with its own uapi header, and its tool.
# Tier: all
# Needs: guest peers
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

RELEASE=d058e5c
export BLOODTEST_OUT=$OUT/$RELEASE

builds() {
	local selftests=$TMP/tools/testing/selftests

	git -C "$TOP" archive "$RELEASE" include/uapi tools | tar -xf - -C "$TMP"
	cp "$TREE"/tools/testing/selftests/{lib.mk,kselftest.h,kselftest_harness.h} "$selftests"
	mkdir -p "$BLOODTEST_OUT"/{tool,selftests}
	make -s -j"$JOBS" -C "$selftests/bloodtest" OUTPUT="$BLOODTEST_OUT/selftests" \
		KHDR_INCLUDES="-I$TMP/include/uapi"
	make -s -j"$JOBS" -C "$TMP/tools/bloodtest" O="$BLOODTEST_OUT/tool" CFLAGS=-O0
}

check "the selftests and the tool of $RELEASE build" builds
check "its tool takes a checkup" takes_a_checkup bloodtest '.source == "kernel"'
# The guest finds its programs in BLOODTEST_OUT, so these must not get a machine that is kept.
for suite in "$TOP"/tests/3[0-4]-*.sh; do
	BLOODTEST_GUESTS='' "$suite"
done
