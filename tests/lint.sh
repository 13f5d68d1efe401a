# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites that lint. Source it.

# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

cd "$TOP" || exit
mapfile -t files < <(our_files)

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
