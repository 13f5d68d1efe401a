#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# bloodtest diff, on checkups from before and after a known change.
# shellcheck disable=SC2016,SC2317 source=tap.sh
. "$(dirname "$0")/tap.sh"

record() {
	bloodtest record --source kernel -d "$1" -o "$2"
}

a_new_burner_leads_every_list() {
	local cgroup

	cgroup=$(findmnt -nfo TARGET -t cgroup2)/bloodtest-diff
	mkdir "$cgroup"
	on_exit "rmdir $cgroup"
	cp "$(command -v sha256sum)" burner
	record 1s old.bt
	(
		echo "$BASHPID" >"$cgroup/cgroup.procs"
		exec ./burner /dev/zero
	) &
	eventually grep -E 'usage_usec [0-9]{7}' "$cgroup/cpu.stat"
	record 2s new.bt

	# One thread that never sleeps runs or waits all the time, but for interrupts.
	bloodtest diff --format json old.bt new.bt | tee diff.json | jq_true '
		([.programs[] | select(.comm == "burner" and .unit == "percent") | .new] | add |
		 . > 60 and . < 110) and
		(.programs[0] | .comm == "burner" and .figure == "cpu" and .old == 0) and
		(.cgroups[0] | .path == "/bloodtest-diff" and .figure == "cpu") and
		(.functions[0] | .object == "burner" and .significant) and
		any(.vitals[]; .name == "cpu_busy" and .change > 0)' ||
		{ bloodtest diff old.bt new.bt; false; }
	bloodtest diff old.bt new.bt | grep -E '^burner +CPU +0 % +[0-9]+ % +\+[0-9]+ %$'
	bloodtest diff --format json new.bt old.bt | jq_true --slurpfile forward diff.json \
		'.programs[0].change == -$forward[0].programs[0].change'
}

a_sleeper_that_grew_is_found() {
	record 10ms old.bt
	mkfifo pipe
	exec 3<>pipe
	dd if=/dev/zero of=pipe bs=64M count=1 &
	read -rn 1 < <(head -c 1 pipe | tr '\0' x)
	record 10ms new.bt
	bloodtest diff --format json old.bt new.bt | jq_true '.programs[] |
		select(.comm == "dd" and .figure == "rss") | .change / 1048576 | . > 63 and . < 68'
}

a_checkup_does_not_differ_from_itself() {
	record 100ms same.bt
	bloodtest diff --format json same.bt same.bt |
		jq_true '[.vitals, .programs, .cgroups, .functions] == [[], [], [], []]'
}

run_tests a_new_burner_leads_every_list a_sleeper_that_grew_is_found \
	a_checkup_does_not_differ_from_itself
