# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Live counters against gcc's ordinary ones and LLVM's continuous mode, on Duktape.

DAYS=12
LLVM_FLAGS=(-fprofile-instr-generate -mllvm -runtime-counter-relocation)

prepare() {
	build_gauge
	for update in single atomic; do
		build_duktape "gcc-$update-own" gcc --coverage "-fprofile-update=$update"
		build_duktape "gcc-$update-live" profk-cc gcc --coverage "-fprofile-update=$update"
		build_duktape "clang-$update-own" clang-19 "${LLVM_FLAGS[@]}" "-fprofile-update=$update"
		build_duktape "clang-$update-live" profk-cc clang-19 -fprofile-instr-generate \
			"-fprofile-update=$update"
	done
}

own_counters() {
	rm -rf own
	GCOV_PREFIX=own LLVM_PROFILE_FILE=own/%c%m.profraw main_ns duktape "$1-own" "$DAYS"
	expect "profiles of $1" "$(find own -name '*duktape.gcda' -o -name '*.profraw' | wc -l)" 1
}

live_counters() {
	rm -rf own
	GCOV_PREFIX=own LLVM_PROFILE_FILE=own/%m.profraw main_ns with_profk '' duktape "$1-live" "$DAYS"
	expect "runs counted" "$(profk-dump counters -o own --format=json | jq 'map(.runs) | max')" 1
}

short_runs() {
	GCOV_PREFIX=own LLVM_PROFILE_FILE=own/%m.profraw with_profk preserve=none \
		wall_ns 20 "$BENCH/$1" /dev/null
}

compare() {
	local compiler=$1 peer=$2 update

	rm -rf own
	for update in single atomic; do
		contender "own-$update" own_counters "$compiler-$update"
		contender "live-$update" live_counters "$compiler-$update"
	done
	race 9
	rm -rf own
	contender own-short short_runs "$compiler-single-own"
	contender live-short short_runs "$compiler-single-live"
	race 5

	heading "Live counters, Duktape, $compiler, against $peer"
	for update in single atomic; do
		target "-fprofile-update=$update" "$(ratio "live-$update" "own-$update")" 'x peer' '<= 1.05'
	done
	row 'atomic updates' "$(ratio live-atomic live-single)" 'x single'
	row 'added to each process' "$(calculate "($(median live-short) - $(median own-short)) / 1e6")" ms
}

measure() {
	compare gcc 'its ordinary counters'
	compare clang "LLVM's continuous mode"
}
