#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The findings that need a CPU of known speed. The arguments are for findings_test.sh.
# Tier: test
# Needs: icount peers
# Also on: ports i386 arm64
# shellcheck source=tests/ailments.sh
. "$(dirname "$0")/ailments.sh"

sick_guest --icount -- "findings_test.sh -d 100ms $* interrupt_load context_switch_storm"
