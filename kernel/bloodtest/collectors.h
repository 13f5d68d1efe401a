/* SPDX-License-Identifier: GPL-2.0 */
/*
 * COLLECTOR(name, is it built), for each bloodtest_<name>_collector. They are
 * started, stopped and settled in this order, so all see a window of the same
 * length and each can use the ones above it. They are released in reverse.
 */
COLLECTOR(cpu, true)
COLLECTOR(strings, true)
COLLECTOR(cgroup, IS_ENABLED(CONFIG_CGROUPS))
COLLECTOR(symbols, true)
COLLECTOR(perf, IS_ENABLED(CONFIG_PERF_EVENTS))
COLLECTOR(profile, IS_ENABLED(CONFIG_PERF_EVENTS))
COLLECTOR(counters, IS_ENABLED(CONFIG_PERF_EVENTS))
COLLECTOR(task, true)
COLLECTOR(process, true)
COLLECTOR(thread, true)
COLLECTOR(maps, IS_ENABLED(CONFIG_PERF_EVENTS))
COLLECTOR(stuck, IS_ENABLED(CONFIG_STACKTRACE))
