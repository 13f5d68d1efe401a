#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The README's commands that build the guest's kernel.
# Tier: all
# Needs: guest peers deb docs
# shellcheck disable=SC2317 source=tests/blocks.sh
. "$(dirname "$0")/blocks.sh"

# The clone finds the kernel in the cache, as it would on a second run. One suite shows
# that "make test" works there: "make test-all" runs the others itself.
demo_and_test() {
	ONLY=20-kunit BLOODTEST_OUT=$TMP/out bash -ex "$1" | tee output
	grep -E '^[1-9][0-9]* passed, 0 failed$' output
}

run_blocks
