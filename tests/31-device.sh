#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# /dev/bloodtest on two CPUs: its calls, its figures and its races.
# Tier: test
# Needs: guest peers
# Also on: ports i386 arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests "${USUAL[@]}" -- \
	'mkfs.ext4 -qF /dev/vda && mkdir disk && mount /dev/vda disk && cd disk' \
	'mkswap -q /dev/vdb && swapon /dev/vdb' \
	device_calls_test device_result_test device_access_test device_threads_test \
	device_processes_test device_identity_test device_cpus_test device_storm_test \
	device_memory_test
