#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The KUnit suites under the kernel's own runner, which builds a kernel for them.
# Tier: all
# Needs: guest
# shellcheck source=tests/kunit.sh
. "$(dirname "$0")/kunit.sh"

build=$WORK/build/kunit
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
	"$KUNIT" run --arch=x86_64 \
		--kunitconfig=kernel/bloodtest/tests --build_dir="$build" --jobs="$JOBS" \
		"${options[@]/#/--kconfig_add=CONFIG_}" --qemu_args="$nodes" --timeout=300
}

lock "kunit kernel"
check "kunit.py builds, boots and passes" kunit
report "$build/test.log"
