#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# watch and diff, in the guest.
# Tier: test
# Needs: guest peers
# Also on: ports i386 arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests "${USUAL[@]}" -- diff_test.sh "$(unshared watch_test.sh)"
