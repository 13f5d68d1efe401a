#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool's unit tests, under AddressSanitizer and UBSan.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

mkdir -p "$OUT/sanitized"
make -s -j"$JOBS" -C "$TOP/tools/bloodtest" O="$OUT/sanitized" check \
	CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all' \
	EXTRA_CFLAGS='-Wall -Wextra -Werror'
