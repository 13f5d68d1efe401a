#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "make stress", a kernel at a time.
# Tier: all
# Needs: guest peers
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

for kernel in debug kcsan rt guest; do
	check "the $kernel kernel withstands abuse" "$TOP/scripts/stress" "$kernel"
done
