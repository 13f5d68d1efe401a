# SPDX-License-Identifier: GPL-2.0

obj-y += run.o settings.o results.o text.o
obj-y += task.o
obj-$(CONFIG_BLOODTEST_PROFILE) += perf.o
