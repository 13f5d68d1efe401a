#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A fleet of two guests, through the real node_exporter and Prometheus.
# Tier: all
# Needs: guest curl
# shellcheck disable=SC2317 source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/servers.sh
. "$TOP/tests/servers.sh"

RULES=$TOP/tools/bloodtest/output/prometheus/bloodtest.rules.yml
PATH=$PATH:$CACHE/peers/usr/bin
# A name that must survive each escaping on its way.
HOG='hog "1\2"'
cd "$TMP"

# Unpacked, because installing them would start services on this machine.
unpack() {
	command -v "$1" >/dev/null && return
	apt-get -qq download "$2" 2>apt.log || die "cannot get $2: $(cat apt.log)"
	dpkg-deb -x "$2"_*.deb "$2"
	mkdir -p "$CACHE/peers/usr/bin"
	cp "$2/usr/bin/$1" "$CACHE/peers/usr/bin/$1.$$"
	mv "$CACHE/peers/usr/bin/$1"{".$$",}
}

# How full the host's disk is must not decide the guest's health.
a_well_guest() {
	guest --append norandmaps --share well -- "bloodtest watch --source kernel --checkups 3 --dir /tmp/saved \
		--range={space,inodes}_used=off --textfile \$SHARE"
}

a_sick_guest() {
	guest "${USUAL[@]}" --share sick -- "cp /usr/bin/sha256sum ${HOG@Q}
		for i in 1 2 3 4 5 6; do ./${HOG@Q} /dev/zero & done
		bloodtest watch --source kernel --checkups 3 --dir /tmp/saved --textfile \$SHARE &&
		bloodtest report --format prometheus /tmp/saved/*-cpu-saturated-* >\$SHARE/report"
}

promtool_passes() {
	local file

	for file in well/bloodtest.prom sick/bloodtest.prom sick/report; do
		grep -q '^bloodtest_cpu_busy_ratio ' "$file"
		promtool check metrics <"$file"
	done
}

start_fleet() {
	local listening='s/.*msg="Listening on" address=127.0.0.1:\([0-9]*\).*/\1/p' name targets=''

	for name in well sick; do
		serve "$name" "$listening" prometheus-node-exporter --web.listen-address=127.0.0.1:0 \
			--collector.disable-defaults --collector.textfile \
			--collector.textfile.directory="$name"
		targets+="{targets: ['127.0.0.1:$PORT'], labels: {instance: $name}},"
	done
	# The shipped rules, but for the minutes that they wait.
	sed '/^ *for: /d' "$RULES" >rules.yml
	cat >prometheus.yml <<-END
		global: {scrape_interval: 2s, evaluation_interval: 1s}
		rule_files: [rules.yml]
		scrape_configs: [{job_name: node, static_configs: [$targets]}]
	END
	serve prometheus "$listening" prometheus --web.listen-address=127.0.0.1:0 \
		--config.file=prometheus.yml --storage.tsdb.path=data
}

# answers API QUERY JQ-TEST
answers() {
	fetch "http://127.0.0.1:$PORT/api/v1/$1" -G --data-urlencode "query=$2" | tee /dev/stderr |
		jq_true --arg hog "$HOG" ".data | $3"
}

both_are_ingested() {
	eventually answers query 'bloodtest_verdict and node_textfile_scrape_error == 0' \
		'.result | map({(.metric.instance): (.value[1] | IN("1", "2"))}) | add ==
		 {well: false, sick: true}'
}

# shellcheck disable=SC2016
the_query_names_the_culprit() {
	answers query 'bloodtest_finding{severity!="note"}' '.result | map(.metric) |
		all(.instance == "sick") and any(.finding == "cpu-saturated" and .culprit == $hog)'
	answers query 'topk(1, bloodtest_program_cpu_cores)' \
		'.result[0].metric | .instance == "sick" and .program == $hog'
}

# shellcheck disable=SC2016
the_alert_carries_the_culprit() {
	eventually answers alerts '' '.alerts | all(.labels.instance == "sick") and
		any(.labels.finding == "cpu-saturated" and .annotations.culprit == $hog)'
}

unpack prometheus prometheus
unpack promtool prometheus
unpack prometheus-node-exporter prometheus-node-exporter

check "promtool accepts the rules" promtool check rules "$RULES"
check "the rules alert when they should, and only then" \
	promtool test rules "$TOP/tests/data/rules.test.yml"
check "a well guest exports its checkups" a_well_guest
check "a sick guest exports its checkups" a_sick_guest
check "promtool passes the metrics" promtool_passes
start_fleet
check "Prometheus ingests both guests through node_exporter" both_are_ingested
check "a query returns the sick guest with its culprit" the_query_names_the_culprit
check "the alert carries the culprit" the_alert_carries_the_culprit
