#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The HTML report of a real checkup, in a real browser.
# Tier: test
# Needs: guest peers curl browser
# shellcheck disable=SC2016,SC2153,SC2317 source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/browser.sh
. "$TOP/tests/browser.sh"
PATH=$OUT/tool:$PATH
cd "$TMP"

# Names that would be markup, a stuck task, a counter, and a CPU that is offline.
take_checkup() {
	guest --cpus 3 --share share -- "$(declare -f in_guest); in_guest"
	bloodtest report --format json share/saved.bt >report.json
	bloodtest report --format folded share/saved.bt >report.folded
	bloodtest report --format html share/saved.bt >page.html
}

in_guest() {
	set -e
	echo 0 >/sys/devices/system/cpu/cpu1/online
	insmod "$BLOODTEST_MODULES/bloodtest_gate.ko" shut=1
	: </dev/bloodtest_gate &
	for name in '<script>' $'<!--\e[1m"&lt;'; do
		cp /usr/bin/dd "$name"
		"./$name" if=/dev/zero of=/dev/null bs=1M &
	done
	(exec -a '</script><img src=x onerror=alert(1)>' sha256sum /dev/zero) &
	sleep 1
	bloodtest record --source kernel -d 2s --count page-faults -o "$SHARE/saved.bt"
	echo 0 >/sys/module/bloodtest_gate/parameters/shut
}

# shows EXPRESSION JQ-TEST: the test can also read the JSON report, as $report.
shows() {
	page "$1" | tee /dev/stderr | jq_true --slurpfile all report.json "\$all[0] as \$report | $2"
}

says() {
	page "document.querySelector('$1').innerText" | jq -r . | tee /dev/stderr | grep -qE -- "$2"
}

column() {
	echo "\$\$('#$1 tbody tr').map(row => row.cells[$2].textContent)"
}

# The share of the graph's width that the first frame of that name takes.
width() {
	echo "\$\$('.frame').filter(frame => frame.textContent === '$1').map(frame =>
		frame.offsetWidth / frame.parentNode.offsetWidth)"
}

# folded_share PATTERN: of the stacks that match it, by another format.
folded_share() {
	awk -v pattern="$1" '{ all += $NF } $0 ~ pattern { some += $NF } END { print some / all }' \
		report.folded
}

console_is_clean() {
	browser_log browser | tee /dev/stderr | jq_true '. == []'
}

loads_nothing_else() {
	browser_log performance >/dev/null
	visit "$TMP/page.html"
	says h1 "^guest$"
	browser_log performance | jq_true --arg page "file://$TMP/page.html" '
		map(.message | fromjson.message | select(.method == "Network.requestWillBeSent") |
		    .params | select(.documentURL == $page) | .request.url) - ["data:,"] == [$page]'
}

has_the_whole_report() {
	shows '$$(".finding strong").length' '. == ($report.findings | length) and . > 0'
	says '#findings' 'Evidence: .*\(normal'
	says '#vitals' 'CPU busy\s+[0-9.]+ %\s+< 90'
	says '#cpus' "$(jq '.balance | 100 * .attributed_ns / .busy_ns' report.json |
		LC_ALL=C xargs printf '%.1f')% of the busy time"
	says '#cpus' 'Nothing was dropped'
	says '#cgroups' '^/\s+[0-9.]+%'
	says '#stuck' 'gate_release'
	says '#counters' 'page-faults\s+[0-9]'
	says '#functions' 'read_zero|clear_user|rep_stos'
	click '//*[@id="tests"]/button'
	shows '$$("#tests tbody tr").length' '. == ($report.vitals | length)'
}

bars_are_as_long_as_cpus_were_busy() {
	shows '$$(".cpu .bar").map(bar => [...bar.children].reduce((sum, part) =>
		sum + part.getBoundingClientRect().width, 0) / bar.offsetWidth)' '
		length == 3 and .[1] == 0 and
		all((0, 2) as $i | .[$i] - ($report.cpus[$i] | (.busy_ns + .iowait_ns) / .online_ns);
		    fabs < 0.01)'
	shows '$$(".cpu .number")[1].textContent' '. == "offline"'
}

names_stay_text() {
	shows "$(column processes 1)" 'any(. == "<script>") and any(. == "<!--\\x1b[1m\"&lt;")'
	says '#processes' '</script><img src=x onerror=alert\(1\)>'
	shows "$(width '<script>')" 'length > 0'
	shows '[$$("script").length, $$("img").length]' '. == [3, 0]'
}

tables_sort() {
	shows "$(column processes 0)" \
		'.[0] == ($report.processes | max_by(.cpu_ns).pid | tostring)'
	click '//*[@id="processes"]//button[.="PID"]'
	shows "$(column processes 0)" 'map(tonumber) == ($report.processes | map(.pid) | sort[:12])'
	click '//*[@id="processes"]//button[.="PID"]'
	shows "$(column processes 0)" \
		'map(tonumber) == ($report.processes | map(.pid) | sort | reverse[:12])'
	# By the number, not by its text: 900 KiB is less than 2 MiB.
	click '//*[@id="processes"]//button[.="RSS"]'
	shows "$(column processes 0)" '
		map(tonumber as $pid | first($report.processes[] | select(.pid == $pid).rss_bytes)) ==
		($report.processes | map(.rss_bytes) | sort | reverse[:12])'
}

tables_filter() {
	type_into '//*[@id="processes"]/input' '<SCRIPT>'
	shows "$(column processes 1)" '. == ["<script>"]'
}

the_flame_graph_zooms() {
	local share

	share=$(folded_share '^<script>;')
	shows "$(width '<script>')" ".[0] - $share | fabs < 0.01"
	shows "$(width sha256sum)" 'length > 0'
	click '//button[contains(@class, "frame") and .="<script>"]'
	shows "$(width '<script>')" '.[0] == 1'
	shows "$(width sha256sum)" 'length == 0'
	shows "$(width vfs_read)" "add - $(folded_share '^<script>;.*vfs_read') / $share | fabs < 0.02"
	click '//*[@id="flame-reset"]'
	shows "$(width '<script>')" ".[0] - $share | fabs < 0.01"
}

# Several frames of one stack have "read" in their names, and it must count once.
the_flame_graph_searches() {
	type_into '//*[@id="flame-search"]' READ
	shows '$$(".frame").map(frame => [frame.textContent, frame.matches(".match")])' '
		any(. == ["vfs_read", true]) and all(.[1] == (.[0] | test("read"; "i")))'
	shows 'parseFloat($$("#flame-matched")[0].textContent)' \
		". - 100 * $(folded_share '[Rr]ead') | fabs < 0.1"
}

follows_the_colour_scheme() {
	local colours='["backgroundColor", "color"].map(property =>
		Number(getComputedStyle(document.body)[property].match(/\d+/)[0]))'

	colour_scheme dark
	shows "$colours" '.[0] < 64 and .[1] > 192'
	colour_scheme light
	shows "$colours" '.[0] > 192 and .[1] < 64'
}

says_what_is_missing() {
	bloodtest --source proc -d 100ms --format html -o proc.html
	visit "$TMP/proc.html"
	says header 'From /proc'
	says '#profile' 'Not measured: '
	says '#stuck' 'Not measured: '
	shows 'document.body.innerText' 'test("\\b(NaN|undefined)\\b|\\(null\\)") | not'
	console_is_clean
}

check "a guest takes the checkup" take_checkup
start_browser
for test in loads_nothing_else has_the_whole_report bars_are_as_long_as_cpus_were_busy \
	names_stay_text tables_sort tables_filter the_flame_graph_zooms the_flame_graph_searches \
	follows_the_colour_scheme console_is_clean says_what_is_missing; do
	check "the page: ${test//_/ }" "$test"
done
