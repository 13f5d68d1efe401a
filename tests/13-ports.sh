#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On each other version of Linux the series applies, and our objects compile.
# Tier: all
# Needs: tree mail docs
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

unset KSRC KERNEL_URL
for KERNEL in "${PORTS[@]##*/}"; do
	export KERNEL
	"$TOP/scripts/tree"
	{ "$TOP/tests/11-series.sh"; "$TOP/tests/14-series-other-ways.sh"; "$TOP/tests/12-builds.sh"; } |
		sed -E "s/^(not )?ok - /&$KERNEL: /"
done
