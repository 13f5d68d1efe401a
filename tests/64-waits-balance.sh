#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each thread's time adds up, on four busy CPUs.
# Tier: test
# Needs: guest peers
# Also on: ports
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests --cpus 4 --append 'tsc=noirqtime norandmaps' -- 'ip link set lo up' waits_balance_test.sh
