#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool on a machine that is very large, or out of something that the tool needs.
# Tier: test
# Needs: icount peers
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests --icount -- sick_limits_test.sh
