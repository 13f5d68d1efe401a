# SPDX-License-Identifier: GPL-2.0

obj-y += pages.o
obj-y += format.o
obj-y += checkup.o

# Collectors, and what they share
obj-y += cpu.o
obj-y += task.o
obj-$(CONFIG_PERF_EVENTS) += event.o sampler.o
obj-$(CONFIG_PERF_EVENTS) += perf.o
obj-y += strings.o
obj-$(CONFIG_CGROUPS) += cgroup.o
obj-y += process.o
obj-y += books.o
obj-y += thread.o
obj-$(CONFIG_PERF_EVENTS) += counters.o
obj-y += symbols.o
obj-$(CONFIG_PERF_EVENTS) += profile.o
obj-$(CONFIG_PERF_EVENTS) += maps.o
obj-$(CONFIG_STACKTRACE) += stuck.o

# Front ends
files-y := debugfs.o debugfs_settings.o debugfs_results.o debugfs_task.o
files-$(CONFIG_PERF_EVENTS) += debugfs_perf.o
obj-$(CONFIG_DEBUG_FS) += $(files-y)
obj-y += result.o
obj-y += request.o device.o

obj-$(CONFIG_BLOODTEST_KUNIT_TEST) += tests/
