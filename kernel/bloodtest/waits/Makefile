# SPDX-License-Identifier: GPL-2.0

obj-y += classify.o
obj-y += sleeps.o probes.o
obj-y += asleep.o
obj-y += waits.o
