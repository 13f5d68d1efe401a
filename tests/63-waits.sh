#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each kind of wait, its holder and its chain. The arguments are for waits_test.sh.
# Tier: test
# Needs: icount peers
# Also on: ports
# shellcheck source=tests/ailments.sh
. "$(dirname "$0")/ailments.sh"

sick_guest --icount -- "waits_test.sh $*"
