#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool's unit tests, under AddressSanitizer and UBSan.
# Tier: check
# Needs: sanitized
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

"$TOP/scripts/build-user" sanitized check
