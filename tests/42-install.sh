#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool as it is installed: from the package, from a clone, and as one static file.
# Tier: all
# Needs: guest stock deb docs
# Also on: ports
# shellcheck disable=SC2016,SC2317 source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

cd "$TMP"
mkdir share

# chooses TOOL SOURCE GUEST-OPTION...: TOOL is below $SHARE, and takes a checkup by SOURCE.
chooses() {
	takes_a_checkup "\$SHARE/$1" ".source == \"$2\"" --share share "${@:3}"
}

from_the_package() {
	dpkg-deb -x "$(make -s -C "$TOP" deb)" share/package
	(cd share/package && ls usr/share/man/man1/bloodtest.1.gz \
		usr/share/bash-completion/completions/bloodtest usr/share/bloodtest/*.yml)
	grep '^ExecStart=/usr/bin/bloodtest ' share/package/lib/systemd/system/bloodtest-watch.service
	chooses package/usr/bin/bloodtest kernel "${USUAL[@]}"
}

from_a_clone() {
	fresh_clone clone
	make -s -j"$JOBS" -C clone/tools/bloodtest install STATIC=1 CFLAGS=-O0 \
		DESTDIR="$TMP/share/clone" prefix=/opt/bloodtest
	[[ -z $(own_git -C clone status --porcelain) ]]
	rm -rf clone
	readelf -d share/clone/opt/bloodtest/bin/bloodtest | grep 'no dynamic section'
	chooses clone/opt/bloodtest/bin/bloodtest kernel "${USUAL[@]}"
}

# completes WANTED WORD...
completes() {
	local COMP_WORDS=(bloodtest "${@:2}") COMP_CWORD=$(($# - 1)) COMPREPLY

	_bloodtest "$OUT/tool/bloodtest" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${*:2}: ${COMPREPLY[*]}"
	[[ ${COMPREPLY[*]} == "$1" ]]
}

bash_completes() {
	local formats

	# shellcheck source=tools/bloodtest/completion.bash
	. "$TOP/tools/bloodtest/completion.bash"
	formats=$("$OUT/tool/bloodtest" --format none 2>&1 | sed 's/.*there are //; s/,//g') || true
	completes 'record report' re
	completes --every watch --ever
	completes '' report --ever
	completes "$formats" --format ''
	completes json report --format = js
	completes disk_wait --range disk_wa
}

check "the tool from the package takes a checkup" from_the_package
check "a static tool, installed from a clone, takes a checkup" from_a_clone
for version in ${STOCK:-6.1 6.12}; do
	for tool in package/usr clone/opt/bloodtest; do
		check "the tool from the ${tool%%/*} takes a checkup on Debian's $version" \
			chooses "$tool/bin/bloodtest" bpf --keep --kernel "debian-$version"
	done
done
check "bash completes verbs, options and their values" bash_completes
