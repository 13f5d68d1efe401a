#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Four CPUs on two nodes, of 64 that the kernel makes room for.
# Also on: ports
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests --numa --cpus 4 --append possible_cpus=64 -- \
	'grep -qx 0-63 /sys/devices/system/cpu/possible' 'grep -qx 0-1 /sys/devices/system/node/online' \
	numa_test debugfs_format_test device_result_test \
	"bloodtest --source kernel --format json | jq -e '[.cpus[] | select(.online_ns > 0)] | length == 4'"
