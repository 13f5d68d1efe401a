#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool on a machine that has no CPU or memory to spare.
# Tier: test
# Needs: icount peers
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests --icount -- sick_test.sh
