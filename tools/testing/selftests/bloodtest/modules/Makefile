# SPDX-License-Identifier: GPL-2.0
# Modules that the tests load. Build them against the kernel that will run:
#
#	make -C KERNEL_BUILD M=$PWD
#
# The tests look in $BLOODTEST_MODULES, or else in this directory.

obj-m += bloodtest_fail.o
obj-m += bloodtest_gate.o
obj-m += bloodtest_idle.o
obj-m += bloodtest_locks.o
obj-m += bloodtest_lockup.o
obj-m += bloodtest_long_irq.o
obj-m += bloodtest_mmap_lock.o
obj-m += bloodtest_spin_a.o bloodtest_spin_b.o
