#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The debugfs files and the module counter, on two nodes.
# Tier: test
# Needs: guest peers
# Also on: ports i386 arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

numa_test=()
! guest_has NUMA || numa_test=(numa_test)
selftests "${TWO_NODES[@]}" -- \
	'mkfs.ext4 -qF /dev/vda && mkdir disk && mount /dev/vda disk && cd disk' \
	debugfs_settings_test debugfs_run_test debugfs_format_test debugfs_task_test \
	debugfs_perf_test "${numa_test[@]}" modules_version_test
