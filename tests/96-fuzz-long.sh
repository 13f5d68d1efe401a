#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "make fuzz", on both targets.
# Tier: all
# Needs: sanitized
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

check "the fuzzer of the reader finds nothing in 30 minutes" \
	"$TOP/scripts/fuzz" reader -max_total_time=1800
check "the fuzzer of the words finds nothing in 5 minutes" "$TOP/scripts/fuzz" words -max_total_time=300
