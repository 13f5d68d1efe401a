#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "make kernel-deb" on Debian's cloud config. Its kernel then boots a Debian with systemd,
# where tests/systemd.sh tries the tool's package. This needs root, for debootstrap.
# Tier: all
# Needs: guest deb bindeb-pkg debootstrap docs
# shellcheck disable=SC2016,SC2317 source=tests/blocks.sh
. "$(dirname "$0")/blocks.sh"

# Debian's whole config takes hours on two cores, so it is trimmed. These go: debug info,
# and BTF with it; all modules but a few; and some built-in drivers, file systems and
# network protocols. The options that match CORE must stay as Debian has them.
KEPT_MODULES='VIRTIO_BLK|AUTOFS_FS|(INET|INET_TCP|INET_UDP|UNIX)_DIAG'
TRIMMED=(DEBUG_INFO_DWARF_TOOLCHAIN_DEFAULT XEN VIRTUALIZATION IOMMU_SUPPORT CXL_BUS BLK_DEV_NVME
	 MD HID_SUPPORT NEW_LEDS VIRT_DRIVERS SURFACE_PLATFORMS GOOGLE_FIRMWARE NETDEVICES FB VT
	 FUSE_FS MPTCP NETFILTER NET_SCHED XDP_SOCKETS DCB MPLS ETHTOOL_NETLINK IP_MROUTE)
CORE='SCHED_.*|PREEMPT_(VOLUNTARY|DYNAMIC)|(NO_)?HZ.*|PSI|CGROUP.*|MEMCG|JUMP_LABEL|PERF_EVENTS'
CORE+='|FTRACE.*|.*_TRACER|[KU]PROBE.*|BPF.*|LSM|MODULES|MODULE_(SIG|COMPRESS).*'
CORE+='|SECURITY_(APPARMOR|SELINUX|TOMOYO|YAMA|LOCKDOWN|LANDLOCK|IPE|PERF).*'

ROOT_PACKAGES=systemd-sysv,udev,initramfs-tools,jq,libdw1
# Not in $OUT, where the user's own packages may be.
KERNEL_OUT=$WORK/build/debian-cloud
debian=$CACHE/debootstrap
release=$(make -s -C "$TREE" kernelversion)-bloodtest

((EUID == 0)) || die "debootstrap needs root"
cd "$TMP"

kernel_deb() {
	BLOODTEST_OUT=$KERNEL_OUT make -s -C "$TOP" kernel-deb "$@"
}

# refuses PATTERN VARIABLE=VALUE: before it has fetched or built anything.
refuses() {
	BLOODTEST_CACHE=$TMP/cache KERNEL_OUT=$TMP/cache/out fails_with "$1" kernel_deb "$2"
	[[ ! -e $TMP/cache ]]
}

bad_configs() {
	echo CONFIG_ARM64=y >arm64
	echo CONFIG_X86_64=y | gzip | head -c 20 >cut.gz
	refuses 'cannot read .*/nothing' CONFIG="$TMP/nothing"
	refuses 'cannot read' CONFIG="$TMP"
	refuses 'cannot unpack' CONFIG="$TMP/cut.gz"
	refuses 'README.md is not the config' CONFIG=README.md
	refuses 'not the config of an x86-64 kernel' CONFIG="$TMP/arm64"
	refuses 'x86-64 only' ARCH=arm64
}

without_proc() {
	printf '%s\n' CONFIG_{X86_64,EXPERT}=y '# CONFIG_PROC_FS is not set' | gzip >no-proc.gz
	KERNEL_OUT=$TMP/out fails_with 'BLOODTEST=y did not take' \
		kernel_deb CONFIG="$TMP/no-proc.gz"
}

trim_config() {
	local option options=()

	apt-get -o APT::Sandbox::User=root download "linux-config-$VERSION"
	dpkg-deb -x linux-config-*.deb configs
	xz -dc configs/usr/src/*/config.amd64_none_cloud-amd64.xz >cloud
	sed -E "/^CONFIG_($KEPT_MODULES)=/!s/^(CONFIG_.*)=m$/# \1 is not set/" cloud >trimmed
	for option in "${TRIMMED[@]}"; do
		options+=(--disable "$option")
	done
	"$TREE/scripts/config" --file trimmed --enable DEBUG_INFO_NONE "${options[@]}"
	# Ubuntu's configs name files that are only in Ubuntu's tree, and Debian's once did.
	"$TREE/scripts/config" --file trimmed --set-str SYSTEM_TRUSTED_KEYS debian/certs.pem \
		--set-str MODULE_SIG_KEY debian/key.pem
}

# packed OUTPUT: the image that it names has our option, and Debian's core.
packed() {
	dpkg-deb --fsys-tarfile "$(grep "^/.*/linux-image-${release}_" "$1")" |
		tar -xO "./boot/config-$release" >"$TMP/packed"
	grep -x CONFIG_BLOODTEST=y "$TMP/packed"
	diff <(grep -E "^CONFIG_($CORE)=" "$TMP/cloud" | sort) \
	     <(grep -E "^CONFIG_($CORE)=" "$TMP/packed" | grep -vE '_SIG_(ALL|KEY)=' | sort)
}

# The README's block, on a machine that runs the trimmed config.
pack_the_running_config() {
	install -D "$TMP/trimmed" "$TMP/boot/config-$(uname -r)"
	BLOODTEST_OUT=$KERNEL_OUT as_a_user "$1" "$TMP/boot" /boot >output
	packed output
	cp "$(grep '^/.*/linux-image-' output)" "$TMP/first.deb"
}

from_a_file() {
	kernel_deb CONFIG="$TMP/trimmed" >output
	packed output
	dpkg --compare-versions "$(dpkg-deb --field first.deb Version)" lt \
		"$(dpkg-deb --field "$(grep '^/.*/linux-image-' output)" Version)"
}

make_root() {
	local suite mirror

	suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	[[ $(cat "$debian/.packages" 2>/dev/null) != "$suite $ROOT_PACKAGES" ]] || return 0
	mirror=$(debian_mirror)
	rm -rf --one-file-system "$debian"
	# What it mounts goes with the namespace, however it ends.
	unshare --mount debootstrap --variant=minbase --include="$ROOT_PACKAGES" \
		"$suite" "$debian" "$mirror"
	echo "$suite $ROOT_PACKAGES" >"$debian/.packages"
}

# By the command that was printed. The package's hooks make the initramfs.
install_the_kernel() {
	cp -a "$debian" root
	cp --parents "$KERNEL_OUT"/kernel-deb/*.deb root
	DEBIAN_FRONTEND=noninteractive chroot root \
		bash -c "$(sed -n 's/^To install: sudo //p' output) --yes"
	ls root/boot/{vmlinuz,initrd.img}-"$release" "root/usr/src/linux-headers-$release/Makefile"
}

add_the_tests() {
	local package

	package=$(make -s -C "$TOP" deb)
	install -D "$package" root/opt/old.deb
	# A later version, whose binary can be told from the first.
	dpkg-deb --raw-extract "$package" new
	sed -i 's/^Version: .*/&+1/' new/DEBIAN/control
	echo new >>new/usr/bin/bloodtest
	dpkg-deb --build new root/opt/new.deb
	cp "$OUT"/selftests/{tool_load,waits_load,tap.sh} "$TOP/tests/systemd.sh" root/opt
	cat >root/etc/systemd/system/tests.service <<-END
		[Unit]
		After=multi-user.target
		SuccessAction=poweroff
		FailureAction=poweroff
		[Service]
		ExecStart=/opt/systemd.sh $release
		StandardOutput=file:/dev/ttyS1
	END
	mkfs.ext4 -q -d root disk 2G
}

# One CPU, since the kernel has jump labels: see scripts/configs/guest.config. Its clock
# counts instructions, so that a busy host cannot make the tool's searches time out.
boot() {
	timeout --foreground 1800 qemu-system-x86_64 -nodefaults -display none -no-reboot -m 1G \
		-icount shift=0,sleep=off -drive file=disk,if=virtio,format=raw,cache=unsafe \
		-kernel "root/boot/vmlinuz-$release" -initrd "root/boot/initrd.img-$release" \
		-serial file:console -serial file:results \
		-append 'root=/dev/vda rw console=ttyS0 panic=-1 oops=panic
			 systemd.wants=tests.service'
	tail -n 40 console
	# Each test that was planned has its line.
	grep -a "^1\.\.$(grep -acE '^(not )?ok ' results)\b" results
}

check "a config that will not do is refused at once" bad_configs
check "a config that cannot have the option is refused" without_proc
step "Trimming Debian's cloud config" trim_config
run_blocks
cd "$TMP"
check "make kernel-deb CONFIG=FILE packs a later version, with Debian's core options" from_a_file
lock "debootstrap root"
step "Making a Debian root" make_root
check "the command that it prints installs the kernel and its headers" install_the_kernel
step "Making the guest's disk" add_the_tests
check "that kernel boots Debian, and runs the tests to their end" boot
tr -d '\r' <results
