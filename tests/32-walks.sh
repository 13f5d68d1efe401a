#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What happens in the middle of a walk, on a clock that the host cannot disturb.
# Also on: ports i386 arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests --icount -- device_walk_test debugfs_latency_test
