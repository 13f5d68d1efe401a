#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A checkup that the guest saved reads the same on the host, whatever their byte order.
# Tier: test
# Needs: guest
# Also on: ports i386 arm64 s390
# shellcheck disable=SC2016 source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

cd "$TMP"
FORMATS='text json folded prometheus'
PATH=$HOST_OUT/tool:$PATH

saves() {
	ARCH=x86_64 "$TOP/scripts/build-user" tool
	guest "${USUAL[@]}" --share . -- 'cd "$SHARE" &&
		bloodtest record --source kernel -o saved.bt -- tool_load children 5 100000 >children &&
		for format in '"$FORMATS"'; do bloodtest report --format $format saved.bt >$format; done'
}

has_its_byte_order() {
	local wanted=' 04 03 02 01'

	[[ $ARCH != s390 ]] || wanted=' 01 02 03 04'
	[[ $(od -An -j8 -N4 -tx1 saved.bt) == "$wanted" ]]
}

# Each child burns 100 ms by its own clock.
has_the_workload() {
	bloodtest report --format json saved.bt |
		jq_true '[.processes[] | select(.comm == "burner" and .cpu_ns >= 1e8 and .cpu_ns < 1e9)] |
		       length == 5'
	bloodtest report --format folded saved.bt | grep '^burner;'
}

reads_the_same() {
	bloodtest report --format "$1" saved.bt | diff "$1" -
}

check "the guest saves a checkup" saves
check "it has the guest's byte order" has_its_byte_order
check "the host finds the workload in it" has_the_workload
for format in $FORMATS; do
	check "the host's $format is the guest's" reads_the_same "$format"
done
