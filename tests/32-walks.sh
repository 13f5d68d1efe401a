#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What happens in the middle of a walk, on a clock that the host cannot disturb.
# Tier: test
# Needs: icount
# Also on: ports i386 arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests "${ICOUNT[@]}" -- device_walk_test debugfs_latency_test
