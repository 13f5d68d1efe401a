#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The vitals against the classic tools, and on machines that are in trouble.
# shellcheck disable=SC2016,SC2094,SC2317

# shellcheck source=ailments.sh
. "$(dirname "$0")/ailments.sh"

# agree NAME SUBJECT PEER THEIRS SLACK: ours is within a tenth of THEIRS, plus SLACK.
agree() {
	awk -v name="$1" -v subject="$2" -v peer="$3" -v theirs="$4" -v slack="$5" '
		$1 == name && $2 == subject { ours = $3 }
		END {
			printf "# %s %s: %.1f, %s %.1f\n", name, subject, ours, peer, theirs
			gap = ours > theirs ? ours - theirs : theirs - ours
			exit ours == "" || theirs == "" || gap > theirs / 10 + slack
		}' ours >&3
}

# last FILE ROW COLUMN [SCALE]: from the last row that matches, by the heading above it.
last() {
	awk -v row="$2" -v column="$3" -v scale="${4:-1}" '
		{ for (i = 1; i <= NF; i++) if ($i == column) { at = i; next } }
		at && $0 ~ row { value = $at * scale }
		END { print value }' "$1"
}

# Adds a line to "ticks": the CPU time that /proc/stat has in all, and the time that there was.
note_ticks() {
	awk -v cpus="$(nproc --all)" '
		$1 == "cpu" { for (i = 2; i <= 9; i++) sum += $i }
		FILENAME == "/proc/uptime" { print sum, 100 * $1 * cpus }
	' /proc/stat /proc/uptime >>ticks
}

# The peers' second interval lies within our window, so that no program starts or ends in either.
agrees_with_vmstat_iostat_mpstat_and_sar() {
	local disk=${BLOODTEST_SLOW_DISK##*/} peers=() status=0 seen rest

	export LC_ALL=C
	start -p 1 ailment spinner
	start -p 0 ailment sender 127.0.0.1
	read_slow_disk
	# Its first run is slow, and could reach into that interval.
	bloodtest --source kernel --no-profile -d 10ms --format json >json
	sar -q 1 >sar-load &
	vmstat -n 10 >vmstat & peers+=($!)
	iostat -dxy "$disk" 10 >iostat & peers+=($!)
	mpstat 10 >mpstat & peers+=($!)
	sar -n DEV 10 >sar-net & peers+=($!)
	sleep 5
	note_ticks
	bloodtest --source kernel --no-profile -d 18 --format json >json
	kill "${peers[@]}"
	note_ticks
	# A busy host costs a guest ticks. The peers' shares are of the rest, and ours of the clock.
	seen=$(awk 'NR == 2 { print ($1 - sum) / ($2 - all) } { sum = $1; all = $2 }' ticks)
	echo "# share of the time that /proc/stat saw: $seen" >&3
	jq -r '.vitals[] | "\(.name) \(.subject // "-") \(.value // "")"' json >ours

	while read -r name subject file row column scale slack; do
		agree "$name" "$subject" "$file" \
			"$(last "$file" "$row" "$column" "$scale")" "$slack" ||
			status=1
	done <<-END
		cpu_user - mpstat all %usr $seen 3
		cpu_system - mpstat all %sys $seen 5
		cpu_iowait - mpstat all %iowait $seen 5
		context_switches - vmstat . cs 1 100
		memory_free - vmstat . free 1024 8000000
		swap_in - vmstat . si 1024 0
		disk_busy $disk iostat $disk %util 1 0
		disk_reads $disk iostat $disk r/s 1 0
		disk_read $disk iostat $disk rkB/s 1024 0
		disk_wait $disk iostat $disk r_await 1 0
		disk_queue $disk iostat $disk aqu-sz 1 0
		net_packets_in lo sar-net [[:space:]]lo rxpck/s 1 0
		net_sent lo sar-net [[:space:]]lo txkB/s 1024 0
	END
	awk '$1 == "interrupts" { sum += $3 } END { print "interrupts all", sum }' ours >sum
	cat sum >>ours
	# The load moves in steps, 5 s apart, and sar has seen each of them.
	eventually awk 'NR == FNR { if ($1 == "load_1") ours = $3; next }
		/^[0-9]/ && $4 + 0 == ours && ours > 0 { seen = 1 }
		END { exit !seen }' ours sar-load || { grep ^load ours; cat sar-load; status=1; }
	agree interrupts all vmstat "$(last vmstat . in)" 50 || status=1
	rest=$(($(last vmstat . id) + $(last vmstat . wa)))
	agree cpu_busy - vmstat "$(awk "BEGIN { print 100 - $rest * $seen }")" 5 || status=1
	return "$status"
}

agrees_with_df() {
	use_disk
	head -c 30M /dev/zero >disk/file
	sync -f disk
	bloodtest --source kernel -d 10ms --format json >json
	read -r used available inodes all < <(df --output=used,avail,iused,itotal disk | tail -n 1)
	holds json "[vital(\"space_used\", \"inodes_used\") |
		select(.subject == \"$PWD/disk\").value] |
		(.[0] - 100 * $used / ($used + $available) | fabs) < 0.01 and
		(.[1] - 100 * $inodes / $all | fabs) < 0.01"
}

# The pipe shows that the call which is left behind does not hold our output open.
survives_a_statfs_that_never_returns() {
	mkdir stalled
	start ailment stalled_fuse "$PWD/stalled"
	on_exit "umount -l $PWD/stalled"
	eventually grep -q "$PWD/stalled" /proc/self/mounts
	mkdir later
	mount -t tmpfs none later
	on_exit "umount $PWD/later"

	timeout 30 bash -o pipefail -c 'bloodtest record --source kernel -o saved | cat'
	pgrep -r D bloodtest
	bloodtest report saved --format json >json
	holds json "[vital(\"space_used\") | {(.subject // \"\"): .}] | add |
		.[\"$PWD/stalled\"].value == null and .[\"$PWD/later\"].value == 0 and
		.[\"$PWD/stalled\"].reason == \"no answer in time\""
	bloodtest report --show all saved | grep 'stalled *not measured (no answer in time)'
}

finishes_and_kills_nothing_when_thrashing() {
	local kills

	kills=$(figure /proc/vmstat oom_kill)
	thrash
	timeout 120 bloodtest --source kernel --format json >json
	kill $!
	wait $! || (($? == 128 + 15))
	(($(figure /proc/vmstat oom_kill) == kills))
	holds json 'vital("swap_in").value > 0 and (.dropped | type) == "object" and
		all(.vitals[]; (.value == null) == (.reason != null))'
}

reads_a_cgroup_born_in_the_window() {
	new_cgroup parent
	echo +cpu >"$CGROUPS/parent/cgroup.subtree_control"
	on_exit "eventually rmdir $CGROUPS/parent/new"
	bloodtest --source kernel --format json -o json -- sh -c "cd $CGROUPS/parent; mkdir new
		echo 10000 100000 >new/cpu.max
		(echo 0 >new/cgroup.procs; exec ailment spinner) & sleep 2; kill \$!"
	holds json '[vital("cgroup_throttled") | [.subject, .value > 50]] ==
		[["/parent/new", true]]'
}

shows_kernel_errors_but_not_forged_ones() {
	echo '<14>Out of memory: Killed process 1 (forged) total-vm:1kB' >/dev/kmsg
	use_disk
	umount disk
	# The kernel logs why it refuses this.
	if mount -t ext4 -o data=journal "$BLOODTEST_DISK" disk; then false; fi
	bloodtest --source kernel --format json >json
	holds json '(.kernel_errors[-1] | (.text | test("mount with data=")) and
			.age_ns > 0 and .age_ns < 60e9) and
		vital("kernel_errors").status == "high" and vital("recent_oom_kills").value == 0'

	echo 1 >/proc/sys/kernel/dmesg_restrict
	as_nobody bloodtest --source proc -d 10ms --format json >json
	holds json '.kernel_errors == null and vital("kernel_errors").reason == "needs CAP_SYSLOG"'
}

# check_gives STATUS PATTERN OPTION...
check_gives() {
	local status=0

	bloodtest --check --source kernel "${@:3}" >line || status=$?
	cat line
	((status == $1 && $(wc -l <line) == 1))
	grep -qE "$2" line
}

check_exits_as_a_plugin_does() {
	check_gives 0 '^BLOODTEST OK - .* \| cpu_busy=[0-9.]+% '
	check_gives 1 '^BLOODTEST WARNING - limit-near: ' --range pids_used=0.01
	check_gives 3 '^BLOODTEST UNKNOWN - .*no test is called' --range nonesuch=1
	for _ in {1..10}; do
		start ailment spinner
	done
	check_gives 2 '^BLOODTEST CRITICAL - cpu-saturated: .*spinner'
	check_gives 0 '^BLOODTEST OK' --range cpu_busy=off
}

saved_ranges_give_the_same_report() {
	bloodtest record --source kernel -d 100ms --range pids_used=0.01 -o saved
	bloodtest report --show all saved >text
	grep -E '^Pids used .* < 0.01 +HIGH' text
	if grep '.\{81\}' text; then false; fi
	bloodtest report saved --range pids_used=95 --format json >json
	holds json 'vital("pids_used") | .normal_below == 95 and .status == "normal"'
}

# with_cgroups MOUNT-COMMANDS: a report from each source, in a namespace with just those mounts.
with_cgroups() {
	unshare --mount sh -ec "umount $CGROUPS; mount -t tmpfs none $CGROUPS; cd $CGROUPS; $1
		bloodtest --source kernel -d 500ms --format json >$PWD/kernel
		bloodtest --source proc -d 500ms --format json >$PWD/proc"
}

# cgroups_say REASON: of the limit on tasks, and all else is there.
cgroups_say() {
	for report in kernel proc; do
		holds "$report" "vital(\"cgroup_pids_used\").reason == \"$1\" and
			all(vital(\"cpu_busy\", \"io_pressure\", \"memory_available\");
				.value != null)"
	done
}

V1='mkdir pids; mount -t cgroup -o pids cgroup pids'

says_that_no_cgroups_are_mounted() {
	with_cgroups true
	cgroups_say 'cgroup v2 is not mounted'
}

says_that_cgroup_v1_is_not_read() {
	with_cgroups "$V1"
	cgroups_say 'cgroup v2 is not mounted'
}

says_which_controller_is_on_v1() {
	with_cgroups "$V1; mkdir unified; mount -t cgroup2 none unified
		mkdir unified/busy; echo 0 >unified/busy/cgroup.procs"
	cgroups_say 'no pids controller in cgroup v2'
	holds kernel 'any(vital("cgroup_io_pressure"); .subject == "/busy")'
}

gives_no_clean_bill_without_psi() {
	bloodtest --source kernel --show vitals >text
	grep -E '^Waiting for a CPU +not measured' text
	grep 'psi=1' text
	if grep HEALTHY text; then false; fi
	check_gives 3 '^BLOODTEST UNKNOWN - .*psi=1'
	check_gives 0 '^BLOODTEST OK' --range={cpu,memory,io}_pressure=off
}

finds_saturation_without_psi() {
	for _ in {1..10}; do
		start ailment spinner
	done
	check_gives 2 'cpu-saturated: .*spinner x10 was queued'
}

if (($#)); then
	run_tests "$@"
elif [[ ! -e /proc/pressure/cpu ]]; then
	run_tests gives_no_clean_bill_without_psi finds_saturation_without_psi
fi
# The tests of cgroup v1 take a controller from v2, so they run only when named.
run_tests agrees_with_vmstat_iostat_mpstat_and_sar agrees_with_df check_exits_as_a_plugin_does \
	saved_ranges_give_the_same_report shows_kernel_errors_but_not_forged_ones \
	finishes_and_kills_nothing_when_thrashing survives_a_statfs_that_never_returns \
	reads_a_cgroup_born_in_the_window says_that_no_cgroups_are_mounted
