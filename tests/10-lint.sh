#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Style, licences and documentation.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

cd "$TOP"
own_git init -q "$TMP/index"
mapfile -t files < <(own_git --git-dir="$TMP/index/.git" --work-tree=. ls-files -o --exclude-standard)

# Reads the names from its input.
lint() {
	xargs -d '\n' -n 8 -P "$JOBS" scripts/lint
}

named() {
	printf '%s\n' "${files[@]}" | grep -E "$1"
}

lint_named() {
	named "$1" | lint
}

lint_scripts() {
	{ named '\.(ba)?sh$'; grep -lE '^#!/bin/(ba)?sh' "${files[@]}"; } | grep -v '\.patch$' | sort -u | lint
}

lint_sees_faults() {
	printf '// SPDX-License-Identifier: GPL-2.0\nint f(){return 0 ;}\n' >"$TMP/bad.c"
	printf '#!/bin/sh\nrm %s1\n' '$' >"$TMP/bad.sh"
	fails_with SPACING scripts/lint "$TMP/bad.c"
	fails_with SC2086 scripts/lint "$TMP/bad.sh"
}

json_checks_can_fail() {
	jq_true .a <<<'{"a": true}'
	fails_with '' jq_true .a <<<'{"a": false}'
	fails_with '' jq_true .a </dev/null
	! grep -E 'jq -[a-z]*e\b' "${files[@]}"
}

licences() {
	local tagless='^(COPYING|series|MAINTAINERS.snippet)$|^patches/0|^Documentation/ABI/|^tests/data/words/'

	tagless+='|\.(diff|png|bt|json)$|/(config|settings|\.kunitconfig)$'
	named . | grep -vE "$tagless" | xargs -d '\n' grep -L 'SPDX-License-Identifier: GPL-2.0' |
		tee "$TMP/untagged" || true
	[[ ! -s $TMP/untagged ]]
}

kernel_doc() {
	cd "$TREE"
	scripts/kernel-doc -none -Werror -Wshort-desc -Wreturn kernel/bloodtest/*.[ch] \
		include/linux/{bloodtest,modules_update}.h include/uapi/linux/bloodtest.h
}

abi_entries() {
	mkdir "$TMP/ABI"
	cp Documentation/ABI/testing/* "$TMP/ABI"
	"$TREE/scripts/get_abi.pl" validate --dir "$TMP/ABI" 2>&1 | tee "$TMP/abi.log"
	[[ ! -s $TMP/abi.log ]]
}

manual() {
	PYTHONDONTWRITEBYTECODE=1 PATH=/usr/bin:$PATH make -s -C "$TREE" O="$TMP/docs" \
		SPHINXDIRS=admin-guide/bloodtest SPHINXOPTS="-q -w $TMP/sphinx.log" htmldocs
	# Our pages have no figures, and the kernel's build asks for graphviz regardless.
	sed '/dot(1) not found/d' "$TMP/sphinx.log" | tee "$TMP/warnings"
	[[ ! -s $TMP/warnings ]]
	grep -q 'Hui Zhu' "$TMP/docs/Documentation/output/admin-guide/bloodtest/index.html"
}

check "the linters find what is wrong" lint_sees_faults
# The files in tools/ are checked in their patches.
check "checkpatch --strict passes the kernel's and the benchmark's C files" \
	lint_named '^(bench|include|kernel|kunit)/.*\.[ch]$'
check "checkpatch --strict passes every patch" lint_named '^patches/.*\.patch$'
check "shellcheck passes every script" lint_scripts
check "no check of JSON passes for want of input" json_checks_can_fail
check "every file has its licence tag" licences
check "kernel-doc has no warning" kernel_doc
check "the ABI entries parse" abi_entries
check "the manual builds without a warning" manual
