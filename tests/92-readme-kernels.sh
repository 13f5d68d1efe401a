#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The commands of the README and of install.rst that build a kernel.
# Tier: all
# Needs: guest peers deb bindeb-pkg docs
# shellcheck disable=SC2016,SC2317 source=tests/blocks.sh
. "$(dirname "$0")/blocks.sh"

# The clone finds the kernel in the cache, as it would on a second run.
demo_and_test() {
	BLOODTEST_OUT=$TMP/out bash -ex "$1" | tee output
	grep -E '^[1-9][0-9]* passed, 0 failed$' output
}

# Runs its arguments on a copy of the guest's root that can be written.
in_guest() {
	set -ex
	mkdir upper work root
	mount -t overlay -o lowerdir=/run/host,upperdir=upper,workdir=work overlay root
	mount --bind "$SHARE" root/mnt
	mount --bind /proc root/proc
	mount --rbind /dev root/dev
	DEBIAN_FRONTEND=noninteractive chroot root env -C /mnt/linux "$@"
	ls root/boot/vmlinuz-*-bloodtest*
	grep -x CONFIG_BLOODTEST=y root/boot/config-*-bloodtest*
}

# The guest's options, less ours, stand in for a distribution's, which take hours to build.
package_a_kernel() {
	local command

	mkdir -p "$TMP"/{boot,source/linux,share/linux}
	grep -v BLOODTEST "$WORK/images/guest/.config" >"$TMP/boot/config-$(uname -r)"
	own_git -C "$TREE" archive HEAD | tar -xf - -C "$TMP/source/linux"
	cd "$TMP/source/linux"
	# What needs root is kept for the guest.
	{ echo 'sudo() { printf "%q " "$@" >../as-root; }'; cat "$1"; } >"$TMP/block"
	as_a_user "$TMP/block" "$TMP/boot" /boot
	command=$(<../as-root)
	cp ../*.deb "$TMP/share"
	guest --memory 2G --timeout 3600 --share "$TMP/share" -- "$(declare -f in_guest); in_guest $command"
}

run_blocks
