# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Servers on loopback ports that last as long as a suite. Source it after lib.sh.

servers=()

stop_servers() {
	local pid

	for pid in "${servers[@]}"; do
		kill -KILL -- "-$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
}
trap 'stop_servers; rm -rf "$TMP"' EXIT

# serve NAME SED-SCRIPT COMMAND...: start a server that picks a free port, and
# set PORT to what SED-SCRIPT finds in its log. Its children end with it.
serve() {
	local log=$TMP/$1.log script=$2
	shift 2

	setsid "$@" >"$log" 2>&1 </dev/null &
	servers+=($!)
	eventually logged_port "$script" "$log" || die "$1 did not start: $(cat "$log")"
}

logged_port() {
	PORT=$(sed -n "$1" "$2" | tail -n 1)
	[[ -n $PORT ]]
}

fetch() {
	curl -sS --noproxy '*' --max-time 120 "$@"
}
