#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A guest's profile, as the real pprof and a reader of folded stacks see it.
# Tier: test
# Needs: guest go
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

bloodtest=$OUT/tool/bloodtest
cd "$TMP"

record() {
	# shellcheck disable=SC2016
	guest "${USUAL[@]}" --share "$TMP" -- 'bloodtest record --source kernel -F 997 -o $SHARE/checkup.bt -- \
		profile_load name "a;b <script>" split=25 early=5000'
	"$bloodtest" report --format json checkup.bt >report.json
	"$bloodtest" report --format pprof -o profile.pb.gz checkup.bt
}

pprof() {
	HOME=$TMP go tool pprof -symbolize=none -nodefraction=0 -edgefraction=0 "$@" profile.pb.gz
}

# "NUMBER NAME" for each named function, from the JSON report's key $1.
ours() {
	jq -r --arg key "$1" '.functions | map(select(.symbol)) | group_by(.symbol)[] |
		"\(map(.[$key]) | add) \(.[0].symbol)"' report.json | sort -rn
}

# The same from pprof's table.
theirs() {
	pprof -top "$@" | awk '$2 ~ /%$/ && $1 + 0 > 0 && $6 !~ /^\[unknown|\+0x/ { print $1 + 0, $6 }' \
		OFMT=%.0f | sort -rn
}

same_functions() {
	gzip -t profile.pb.gz
	diff <(ours samples) <(theirs -sample_index=samples)
	diff <(ours period) <(theirs -unit=ns)
	[[ $(theirs -unit=ns | awk '$2 ~ /^(sixty|thirty|ten)$/ { print $2 }' | xargs) == \
	   'sixty thirty ten' ]]
}

callers_and_labels() {
	pprof -traces >traces
	grep -A 2 ' sixty$' traces | awk '{ print $NF }' | xargs | grep 'sixty split main'
	pprof -tags | grep -F 'a;b <script>'
}

folded_adds_up() {
	"$bloodtest" report --format folded checkup.bt >stacks
	[[ $(awk '{ sum += $NF } END { print sum }' stacks) == $(jq .sampling.samples report.json) ]]
	[[ -z $(sed 's/ [0-9]*$//' stacks | sort | uniq -d) ]]
	grep '^a\\x3bb <script>;.*;main;split;sixty [0-9]*$' stacks
}

check "a guest's profile is saved, and exported on the host" record
check "go tool pprof shows the same functions with the same figures" same_functions
check "go tool pprof shows callers and labels" callers_and_labels
check "folded stacks are distinct and add up to the samples" folded_adds_up
