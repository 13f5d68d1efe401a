#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The KUnit suites on two NUMA nodes: under the kernel's own runner, unless the
# guest's kernel has them already.
# Also on: ports i386 arm64 s390
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

build=$WORK/build/kunit
log=$build/test.log
# The .kunitconfig also serves UML, which has none of these.
options=({SMP,NUMA,PCI,PERF_EVENTS,EXPERT}"=y")
# These are on by default, and would only make the build longer.
options+=({BLOCK,IO_URING,AIO,VT,INPUT,SERIO,SUSPEND,CPU_FREQ,SCHED_MC_PRIO,X86_MCE,IOMMU_SUPPORT}"=n"
	  {CPU_MITIGATIONS,X86_KERNEL_IBT,RANDOMIZE_BASE,FW_LOADER,HW_RANDOM,COREDUMP,PCI_QUIRKS}"=n"
	  {ACPI_{AC,BATTERY,BUTTON,FAN,PROCESSOR},PERF_EVENTS_INTEL_{UNCORE,RAPL,CSTATE}}"=n"
	  {CPU_IDLE,THERMAL,PCIEASPM,VGA_ARB,COMPACTION,DNOTIFY,INOTIFY_USER,UNWINDER_ORC}"=n"
	  {FTRACE,RCU_TRACE,INTEL_MEI,HWMON,USB_SUPPORT,X86_PLATFORM_DEVICES,MTRR,SECCOMP}"=n"
	  {SERIAL_8250_{PCI,EXAR,LPSS,MID,PERICOM},PERF_EVENTS_AMD_UNCORE,PROC_PAGE_MONITOR}"=n")
nodes='-smp 2,sockets=2'
for node in 0 1; do
	nodes+=" -object memory-backend-ram,id=ram$node,size=512M"
	nodes+=" -numa node,memdev=ram$node,cpus=$node"
done

kunit() {
	cd "$TREE"
	PYTHONDONTWRITEBYTECODE=1 tools/testing/kunit/kunit.py run --arch=x86_64 \
		--kunitconfig=kernel/bloodtest/tests --build_dir="$build" --jobs="$JOBS" \
		"${options[@]/#/--kconfig_add=CONFIG_}" --qemu_args="$nodes" --timeout=300 \
		--json="$TMP/results.json"
}

at_boot() {
	guest "${numa[@]}" --append kunit.enable=1 -- dmesg -t >"$log"
	PYTHONDONTWRITEBYTECODE=1 "$TREE/tools/testing/kunit/kunit.py" parse \
		--json="$TMP/results.json" "$log"
}

no_warnings() {
	! grep -E -A20 'WARNING:|BUG:|Call Trace:' "$log"
}

numa=(--numa) needless=''
if ! guest_has NUMA; then
	numa=() needless=pages_lie_on_their_node
	echo "# This machine has one node, so $needless is left out"
fi
if guest_has KUNIT; then
	log=$TMP/test.log
	check "the guest boots and passes" at_boot
else
	lock "kunit kernel"
	check "kunit.py builds, boots and passes" kunit
fi
jq -r --arg needless "$needless" '.sub_groups[] | .name as $suite |
       .. | .test_cases? // empty | .[] | select(.name != $needless) |
       "\(if .status == "PASS" then "" else "not " end)ok - \($suite): \(.name)"' \
	"$TMP/results.json"
check "KUnit's kernel logs no warning" no_warnings
