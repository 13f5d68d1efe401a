#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 64 CPUs on two nodes, of which four, far apart, are online.
# Tier: all
# Needs: guest peers
# Also on: ports
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests --numa --cpus 64 --append maxcpus=2 -- \
	'echo 1 | tee /sys/devices/system/cpu/cpu{40,63}/online >/dev/null' \
	'grep -qx 0-63 /sys/devices/system/cpu/possible' 'grep -qx 0-1 /sys/devices/system/node/online' \
	numa_test debugfs_format_test debugfs_run_test device_result_test device_cpus_test \
	"bloodtest --source kernel --format json | jq '[.cpus[] | select(.online_ns > 0)] | length' | grep -qx 4"
