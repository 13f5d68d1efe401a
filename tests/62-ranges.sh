#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual has every test, with the range that the tool uses.
# Tier: check
# Needs: tool docs
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

# Both print lines such as "swap_in <1M".
in_the_tool() {
	"$OUT/tool/bloodtest" --range list | awk '{ sub(/\.0$/, "", $4); print $1, ($3 == "any" ? "" : $3 $4 $5) }'
}

in_the_manual() {
	awk '/^   \* - ``/ { names = "" ; naming = 1 }
	     naming && /^     -/ {
		range = substr($0, 7)
		gsub(/%|\/s|ms| /, "", range)
		count = split(names, name, /[ ,`*-]+/)
		for (i = 1; i <= count; i++)
			if (name[i] != "")
				print name[i], range
		naming = 0
	     }
	     naming { names = names $0 }' "$TOP/Documentation/admin-guide/bloodtest/vitals.rst"
}

agree() {
	in_the_tool | sort >"$TMP/tool"
	grep -x 'cpu_busy <90' "$TMP/tool"
	in_the_manual | sort | diff "$TMP/tool" -
}

check 'the manual gives each test and its range' agree
