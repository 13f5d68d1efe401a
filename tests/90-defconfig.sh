#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's own defconfig, with the option on; and 32-bit programs on it.
# Tier: all
# Needs: guest peers defconfig i386
# shellcheck disable=SC2016 source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

"$TOP/scripts/build" defconfig
ARCH=i386 "$TOP/scripts/root"
ARCH=i386 "$TOP/scripts/build-user" selftests
mkdir "$TMP/share"
make -s -j"$JOBS" -C "$TOP/tools/bloodtest" O="$TMP/share" STATIC=1 CFLAGS=-O0 \
	CROSS_COMPILE=i686-linux-gnu-

# One CPU, for the sake of its jump labels: see guest.config.
machine=(--kernel defconfig --cpus 1 --share "$TMP/share")
# Its drivers miss some hardware and firmware.
machine+=(--expect '/fail to add MMCONFIG|amd_pstate: the _CPC object|for regulatory\.db failed/')

# works TOOL MACHINE
works() {
	takes_a_checkup "readelf -h \$(command -v $1) | grep -q '$2' && $1 --source kernel" \
		'.sampling.samples > 0' "${machine[@]}"
}

# The other guests have no IPv6. With one port to choose from, the socket sends to itself.
counts_drops_over_ipv6() {
	cat >"$TMP/share/flood" <<-'END'
		ip link set lo up
		echo 40000 40000 >/proc/sys/net/ipv4/ip_local_port_range
		dd if=/dev/zero bs=1000 count=2000 status=none >/dev/udp/::1/40000
		awk '$1 == "Udp6RcvbufErrors" { print $2 }' /proc/net/snmp6
		sleep 100 &>/dev/null &
	END
	guest "${machine[@]}" --expect '/prefer different parity/' -- \
		'bloodtest --source kernel --format json -- unshare --net bash -e "$SHARE/flood"' |
		jq_true --slurp '.[0] as $drops | .[1] |
			((.vitals[] | select(.name == "udp_drops").value) * .window_ns / 1e9) as $ours |
			$drops > 1000 and ($ours / $drops - 1 | fabs) < 0.01'
}

check "defconfig boots, and takes a checkup" works bloodtest X86-64
check "it counts the drops over IPv6 in another network namespace" counts_drops_over_ipv6
check "a 32-bit tool takes one on that 64-bit kernel" works '$SHARE/bloodtest' 80386
loader=$(printf '%q ' "$CACHE/root-i386/lib/ld-linux.so.2" --library-path \
	"$CACHE/root-i386/lib/i386-linux-gnu")
selftests "${machine[@]}" -- "$loader $HOST_OUT-i386/selftests/device_calls_test"
