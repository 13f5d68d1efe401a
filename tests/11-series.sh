#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The patches in this checkout are fresh, and apply with git am.
# Tier: test
# Needs: tree docs
# Also on: ports
# shellcheck source=tests/series.sh
. "$(dirname "$0")/series.sh"

by_git_am() {
	local path

	reset_scratch
	apply
	is_the_sources HEAD
	[[ $(git rev-list --count base..) == "${#PATCHES[@]}" ]]
	# Without scripts/series in between.
	git diff --name-only --diff-filter=A base | while read -r path; do
		[[ -f ${PORT:-$TOP}/$path.diff ]] || cmp "$path" "$TOP/${path/#kernel\/bloodtest\/tests/kunit}"
	done
	git diff base MAINTAINERS | sed -n 's/^+\([^+]\)/\1/p' | cmp - "$TOP/MAINTAINERS.snippet"
}

trailers() {
	[[ $(git log --format='%(trailers:only,separator=%x2C)' base.. | sort -u) == 'Assisted-by: LLM' ]]
}

check "git am, by make apply, gives the sources" by_git_am
check "each patch has Assisted-by and no other trailer" trailers
check "make apply refuses to apply it twice" fails_with "has the series already" apply
reset_scratch
