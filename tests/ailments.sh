# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The machine that the selftests in ailments.sh ask for. Source it.

# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# At the same addresses each time, QEMU need not translate each program anew.
SICK=(--memory 256M --disk 512M --disk '1G,throttling.iops-total=10' --timeout 3600
      --append norandmaps)
DISKS='BLOODTEST_DISK=/dev/vda BLOODTEST_SLOW_DISK=/dev/vdb'

# sick_guest [GUEST-OPTION...] -- COMMAND
sick_guest() {
	selftests "${SICK[@]}" "${@:1:$#-1}" "$DISKS $(unshared "${*: -1}")"
}
