#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The profile and the counters against perf, on a clock that the host cannot disturb.
# Tier: test
# Needs: icount peers
# Also on: ports i386 arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests "${ICOUNT[@]}" -- profile_accuracy_test.sh
