# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2034
# What is really the matter in each incident, as a jq filter that its JSON report
# must pass. The labels are a language model's. incidents_test.sh and
# servers_test.sh cause them.

TRUTH_WORDS='
	def has($part): . + $part == .;
	def blames($culprit): any(.culprits[]; has($culprit));
	def hurts($name): any(.victims[]; .comm == $name);
	def says($words): .summary | test($words);
	def finding($id): first(.findings[] | select(.id == $id)) // {culprits: [], summary: ""};
	def lead($id): first(.findings[0] | select(.id == $id and .severity != "note")) //
		{culprits: [], victims: [], summary: ""};
	def calm: .verdict == "healthy";
	def adds_up: .memory | (.residual_bytes | fabs) <= 0.03 * .total_bytes;
	def overloaded($culprit; $victim): .findings[0] |
		.severity != "note" and any(.culprits[]; .comm // "" | test($culprit)) and
		any(.victims[]; .comm | test($victim));'

declare -A TRUTHS=(
	[file_lock]='lead("lock-wait") | blames({comm: "holder"}) and hurts("flock") and
		says("/session")'
	[frozen_cgroup]='lead("suspended") | blames({cgroup: "/shop.service"}) and hurts("client")'
	[fuse_stall]='lead("stalled-mount") | blames({comm: "stalled_fuse"}) and says("/cloud")'
	[udp_drops]='lead("network-errors") | blames({device: "udp:7070"}) and
		blames({comm: "collector"})'
	[crash_loop]='lead("crash-loop") | blames({comm: "backend"}) and
		blames({comm: "bash", parent: true}) and says("status 1 ")'
	[deleted_files]='lead("limit-near") | blames({comm: "holder"}) and
		says("holds 3[01] M in 3 deleted")'
	[tmpfs_memory]='lead("memory-pressure") | (.culprits[0].device | test("/scratch$")) and
		blames({comm: "holder"}) and hurts("database") and
		(blames({comm: "database"}) | not)'
	[no_ports]='lead("limit-near") | blames({comm: "proxy"}) and
		blames({device: "127.0.0.1:7070"})'
	[ok_nice]='calm'
	[ok_stray_frames]='calm and any(.vitals[]; .name == "net_drops" and .status == "high")'
	[ok_quota]='.verdict != "critical" and
		(finding("cpu-throttled") | says("averages [0-9]% of its quota"))'

	[conntrack_full]='lead("limit-near") | says("conntrack")'
	[descriptor_leak]='lead("limit-near") | blames({comm: "leaky_server"}) and says("socket")'
	[log_pipe_full]='lead("suspended") | .culprits[0].comm == "wc" and hurts("client")'
	[realtime_spinner]='lead("cpu-saturated") | .culprits[0].comm == "spinner" and
		hurts("webapp") and says("real-time")'
	[unused_huge_pages]='lead("memory-pressure") | says("huge pages") and
		(blames({comm: "database"}) | not)'
	[zombies_take_pids]='lead("zombies") | blames({comm: "lazy_init", parent: true})'
	[starved_lock_holder]='(lead("cpu-saturated") | .culprits[0].comm == "spinner") and
		(finding("lock-wait") | blames({comm: "lock_user"}))'
	[ok_dentries]='calm and adds_up and
		any(.memory.parts[]; .name == "slab" and .bytes > 100e6)'
	[ok_old_zombies]='calm'
	[ok_blocking_pop]='calm'

	[overflows_in_a_container]='finding("network-errors") | .severity != "note" and
		blames({device: "tcp:7070"}) and
		blames({comm: "never_accepts", unit: "docker 3f2a1b9c04de"})'
	[memory_leak]='lead("memory-pressure") | .culprits[0].comm == "leaker" and says("grows by")'
	[noisy_neighbour]='lead("io-saturated") | blames({comm: "dd"}) and hurts("database")'
	[throttled_on_v1]='lead("cpu-throttled") | blames({cgroup: "/tight"}) and
		blames({comm: "spinner"})'
	[memory_limit_on_v1]='lead("cgroup-memory-limit") | blames({cgroup: "/small"}) and
		blames({comm: "database"})'
	[ok_one_failure]='calm and all(.findings[]; .id != "crash-loop")'
	[ok_polling_script]='calm'

	[ok_nginx]='calm and adds_up'
	[ok_redis]='calm and adds_up'
	[ok_postgres]='calm and adds_up'
	[ok_build]='calm and adds_up'
	[ok_backup]='calm and adds_up'
	[nginx_overloaded]='overloaded("nginx"; "nginx|wrk")'
	# A run of that in which it had accepted every connection, so only the CPUs tell.
	[nginx_short_turns]='overloaded("nginx"; "nginx|wrk")'
	# And one in which they were idle for an eighth of the time.
	[nginx_in_bursts]='overloaded("nginx"; "nginx|wrk")'
	[redis_overloaded]='overloaded("redis"; "redis")'
	[postgres_overloaded]='overloaded("postgres"; "postgres|pgbench")'
	[build_overloaded]='overloaded("cc1"; "cc1")'
	[backup_overloaded]='overloaded("tar"; "database")'
)

# is_right NAME CHECKUP: its report passes. If not, shows the findings.
is_right() {
	local report

	report=$(bloodtest report --format json "$2")
	jq_true "$TRUTH_WORDS ${TRUTHS[$1]}" <<<"$report" ||
		{ jq -r '.verdict, .memory.residual_bytes,
			(.findings[] | "\(.severity) \(.id): \(.summary)")' <<<"$report"; false; }
}
