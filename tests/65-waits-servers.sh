#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The waits of Debian's real programs. The arguments are for waits_servers_test.sh.
# Tier: all
# Needs: guest peers curl servers
# shellcheck source=tests/ailments.sh
. "$(dirname "$0")/ailments.sh"

mkdir "$TMP/share"
"$TOP/scripts/cluster" "$TMP/share/cluster.tar"
javac -d "$TMP/share" "$TOP/tests/data/Monitor.java"
selftests "${SICK[@]}" --memory 1G --share "$TMP/share" --append tsc=noirqtime -- "cp \$SHARE/* /tmp" \
	"$DISKS BLOODTEST_CLUSTER=/tmp/cluster.tar BLOODTEST_CLASSES=/tmp $(
		unshared "waits_servers_test.sh $*")"
