#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A nohz_full CPU is left alone unless asked. Boot with nohz_full= for this.
# shellcheck disable=SC2119,SC2317 # run_tests calls the tests by name
# shellcheck source=profile_lib.sh
. "$(dirname "$0")/profile_lib.sh"

QUIET=$(grep -so '^[0-9]\+' /sys/devices/system/cpu/nohz_full)
if [[ -z $QUIET ]]; then
	echo '1..0 # SKIP needs a nohz_full CPU'
	exit 4
fi

a_quiet_cpu_is_left_alone_and_named() {
	start taskset -c "$QUIET" "$LOAD" ready spin
	sample_others --count cpu-clock
	holds 'of("profile_load") == []'
	holds "[.sampling, .counters[0]] |
	       all(any(.missed_cpus[]; .cpu == $QUIET and (.reason | test(\"--nohz-full\"))))"
}

a_quiet_cpu_is_sampled_if_asked() {
	start taskset -c "$QUIET" "$LOAD" ready spin
	sample_others --count cpu-clock --nohz-full
	spends profile_load spin_here
	holds "[.sampling, .counters[0]] | all(any(.cpus[]; . == $QUIET))"
}

a_rate_that_would_wake_it_is_explained() {
	if bloodtest --source kernel -d 10ms -e page-faults 2>errors; then false; fi
	grep 'wakes nohz_full CPUs: add period=' errors
	bloodtest --source kernel -d 10ms -e page-faults/period=100/
}

run_tests a_quiet_cpu_is_left_alone_and_named a_quiet_cpu_is_sampled_if_asked \
	a_rate_that_would_wake_it_is_explained
