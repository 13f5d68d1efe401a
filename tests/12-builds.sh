#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the series touches compiles cleanly: at each patch, and with options off.
# A port is compiled only once, whole.
# Also on: ports
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

lock "scratch tree"
build=$WORK/build/checks
last=$(own_git -C "$TREE" rev-parse HEAD)
config_fragments kunit
cd "$SCRATCH"

# set_options [LINE...]: the guest's, with KUnit, and then those.
set_options() {
	configure "$SCRATCH" "$build" "${FRAGMENTS[@]}" <(printf '%s\n' "$@")
}

enabled() {
	grep -qx "CONFIG_$1=y" "$build/.config"
}

# Anything that make prints is a warning.
quiet_make() {
	make -s -j"$JOBS" O="$build" "$@" 2>&1 | tee "$TMP/make.log"
	[[ ! -s $TMP/make.log ]]
}

# changed_objects FROM TO: of files that the kernel had before, in this configuration.
changed_objects() {
	local path

	for path in $(own_git diff --name-only --diff-filter=M "$@" -- '*.c' ':!*bloodtest*'); do
		case $path in
		kernel/module/*) enabled MODULES || continue ;;
		kernel/bpf/*) enabled BPF || continue ;;
		kernel/sched/cputime.c) path=kernel/sched/build_policy.c ;;
		esac
		echo "${path%.c}.o"
	done
}

# Short of a whole link: nothing needs a symbol of ours that is not there.
compile() {
	local objects ours=()

	mapfile -t objects < <(changed_objects "$@")
	! enabled BLOODTEST || ours=(kernel/bloodtest/)
	quiet_make W=1 "${objects[@]}" "${ours[@]}"
	(cd "$build" && nm "${objects[@]}" "${ours[@]/%/built-in.a}") | awk '
		$NF ~ /bloodtest/ { if ($1 == "U") needed[$NF]; else there[$NF] }
		END { for (name in needed) if (!(name in there)) { print "missing " name; bad = 1 }
		      exit bad }'
}

touches() {
	! own_git diff --quiet HEAD~ HEAD -- "$@"
}

tool() {
	local targets=(all)

	# Until it has a main(), there are only objects to build.
	if [[ ! -f tools/bloodtest/main.c ]]; then
		mapfile -t targets < <(cd tools/bloodtest && find . -name '*.c' -printf "$TMP/tool/%P\n")
		targets=("${targets[@]/%.c/.o}")
	fi
	make -s -j"$JOBS" -C tools/bloodtest O="$TMP/tool" CFLAGS=-O0 \
		EXTRA_CFLAGS='-Wall -Wextra -Werror' "${targets[@]}"
}

at_patch() {
	own_git checkout -q "$1"
	if touches kernel fs include/linux init; then
		! touches '*Kconfig' || set_options
		compile HEAD~ HEAD
	fi
	! touches tools/bloodtest || tool
	if touches 'tools/testing/selftests/bloodtest/*.[ch]'; then
		make -s -j"$JOBS" -C tools/testing/selftests/bloodtest OUTPUT="$TMP/selftests" \
			KHDR_INCLUDES="-I$OUT/include" USERCFLAGS='-O0 -Werror'
	fi
}

# sparse_messages OBJECT...: without line numbers, which our changes move.
sparse_messages() {
	make -s -j"$JOBS" O="$build" C=2 "$@" 2>&1 | sed -E 's/:[0-9]+:[0-9]+:/:/' | sort -u
}

sparse_is_clean() {
	local objects

	quiet_make W=1 C=2 kernel/bloodtest/
	mapfile -t objects < <(changed_objects base "$last")
	sparse_messages "${objects[@]}" | comm -13 "$TMP/sparse.base" - | tee "$TMP/sparse.new"
	[[ ! -s $TMP/sparse.new ]]
}

installs_from_the_tree() {
	make -s -j"$JOBS" -C tools O="$TMP/top" CFLAGS=-O0 DESTDIR="$TMP/root" prefix=/usr \
		bloodtest_install
	"$TMP/root/usr/bin/bloodtest" --version
	[[ -s $TMP/root/usr/share/man/man1/bloodtest.1 ]]
}

# without OPTION [LINE...]: the LINEs keep other options from bringing it back.
without() {
	set_options "# CONFIG_$1 is not set" "${@:2}"
	if enabled "$1"; then
		echo "$1 is still on"
		return 1
	fi
	[[ $1 == BLOODTEST ]] || enabled BLOODTEST
	compile base "$last"
}

# x86 cannot do without perf, so this one is built for User Mode Linux.
without_perf() {
	build+=-um
	export ARCH=um
	without PERF_EVENTS
}

reset_scratch
mkdir "$TMP"/{tool,top,selftests}
if [[ -n $PORT ]]; then
	own_git checkout -q "$last"
	set_options
	check "builds without a warning under W=1" compile base "$last"
	reset_scratch
	exit
fi
set_options
# shellcheck disable=SC2046 # a list of paths without spaces
sparse_messages $(changed_objects base "$last") >"$TMP/sparse.base"
for commit in $(own_git rev-list --reverse "base..$last"); do
	check "builds at: $(own_git log -1 --format=%s "$commit")" at_patch "$commit"
done
check "builds without a warning under W=1" compile base "$last"
check "sparse has nothing new to say" sparse_is_clean
check "the tool builds and installs from the top of the tree" installs_from_the_tree
for option in TASK_IO_ACCOUNTING DEBUG_FS MODULES CGROUPS SMP; do
	check "builds without $option" without $option
done
check "builds without NO_HZ_IDLE, or any NO_HZ" \
	without NO_HZ_COMMON '# CONFIG_NO_HZ_FULL is not set' CONFIG_HZ_PERIODIC=y
check "builds without PERF_EVENTS" without_perf
check "builds without BLOODTEST, and the hooks leave no trace" without BLOODTEST
reset_scratch
