#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 50,000 threads and 50,000 exits in one window.
# Tier: all
# Needs: guest
# Also on: ports arm64
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

selftests --memory 2G -- device_scale_test
