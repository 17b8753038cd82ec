# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the sections use these
# Three real programs at -O2. Each runs for a number of "days", and prints a checksum for each.

WORKLOADS=(duktape sqlite json)
declare -A TITLES=([duktape]=Duktape [sqlite]=SQLite [json]='C++ JSON')
# A second or less without a tracer, and two to five million events.
declare -A LONG_RUN=([duktape]=100 [sqlite]=200 [json]=200)
declare -A SHORT_RUN=([duktape]=2 [sqlite]=10 [json]=6)

SQLITE=$BUILD_ROOT/deps/sqlite

# The command that makes each variant, as $BENCH/WORKLOAD-VARIANT. Those named for a compiler
# alone use profk-cc; hooked and xray are for the peers.
declare -A VARIANTS=(
	[plain-gcc]='gcc'
	[gcc]='profk-cc gcc'
	[plain-clang-19]='clang-19'
	[clang-19]='profk-cc clang-19'
	[hooked]='clang-19 -finstrument-functions-after-inlining'
	[sleds]='profk-cc --instrument=sleds clang-19'
	[bare-sleds]='clang-19 -Xclang -fxray-instrument -Xclang -fxray-instruction-threshold=1'
	[xray]='clang-19 -fxray-instrument -fxray-instruction-threshold=1'
)
# SQLite takes long to compile, so variants that differ only in how they link share an object.
declare -A SAME_CODE=([hooked]=clang-19 [bare-sleds]=sleds [xray]=sleds)

sqlite_object() {
	echo "sqlite-${SAME_CODE[$1]:-$1}.o"
}

compile_sqlite() {
	local variant command
	local -A distinct

	"$SOURCE_ROOT/selftests/bench/fetch-sqlite" "$SQLITE"
	for variant; do
		distinct[${SAME_CODE[$variant]:-$variant}]=1
	done
	for variant in "${!distinct[@]}"; do
		read -ra command <<<"${VARIANTS[$variant]}"
		build "$(sqlite_object "$variant")" "${command[@]}" -O2 -c "$SQLITE/sqlite3.c"
	done
	built
}

# build_workload WORKLOAD VARIANT...
build_workload() {
	local workload=$1 variant command
	shift

	[[ $workload != sqlite ]] || compile_sqlite "$@"
	for variant; do
		read -ra command <<<"${VARIANTS[$variant]}"
		[[ $variant != xray ]] || command+=("$PROGRAMS/xray_fdr.c")
		case $workload in
		duktape) build_duktape "duktape-$variant" "${command[@]}" ;;
		sqlite)
			build_timed "sqlite-$variant" "${command[@]}" -I"$SQLITE" \
				"$PROGRAMS/orders.c" "$BENCH/$(sqlite_object "$variant")" -lm
			;;
		json) build_timed "json-$variant" "${command[@]}" "$PROGRAMS/documents.cc" -lstdc++ -lm ;;
		esac
	done
}

# arguments_of WORKLOAD DAYS: sets the array `arguments`.
arguments_of() {
	arguments=("$2")
	[[ $1 != duktape ]] || arguments=("$SOURCE_ROOT/demo/workload.js" "$2")
}
