# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Live counters against gcc's ordinary ones and LLVM's continuous mode, on Duktape.

DAYS=12
declare -A FLAG=([gcc]=--coverage [clang-19]=-fprofile-instr-generate)

# Linked without profk-cc, the same object has the compiler's own counters and nothing else.
prepare() {
	local compiler update name

	build_gauge
	build counted-host.o gcc -O2 -I"$DUKTAPE" -c "$SOURCE_ROOT/demo/host.c"
	build counted-stopwatch.o gcc -O2 -c "$PROGRAMS/stopwatch.c"
	for compiler in gcc clang-19; do
		for update in single atomic; do
			build "counted-$compiler-$update.o" profk-cc "$compiler" "${FLAG[$compiler]}" \
				"-fprofile-update=$update" -O2 -c "$DUKTAPE/duktape.c"
		done
	done
	built
	for compiler in gcc clang-19; do
		for name in "counted-$compiler-"{single,atomic}; do
			set -- "$compiler" "${FLAG[$compiler]}" "$BENCH/"{"$name",counted-host,counted-stopwatch}.o \
				-Wl,--wrap=main -lm
			build "$name-own" "$@"
			build "$name-live" profk-cc "$@"
		done
	done
}

own_counters() {
	rm -rf own
	GCOV_PREFIX=own LLVM_PROFILE_FILE=own/%c%m.profraw main_ns duktape "$1-own" "$DAYS"
	expect "profiles of $1" "$(find own -name '*.gcda' -o -name '*.profraw' | wc -l)" 1
}

live_counters() {
	rm -rf own
	GCOV_PREFIX=own LLVM_PROFILE_FILE=own/%m.profraw main_ns with_profk '' duktape "$1-live" "$DAYS"
	expect "runs counted" "$(profk-dump counters -o own --format=json | jq 'map(.runs) | max')" 1
}

short_runs() {
	GCOV_PREFIX=own LLVM_PROFILE_FILE=own/%m.profraw with_profk preserve=none \
		wall_ns 20 "$BENCH/$1" "$SOURCE_ROOT/demo/workload.js" 0
}

compare() {
	local compiler=$1 peer=$2 update

	rm -rf own
	for update in single atomic; do
		contender "own-$update" own_counters "counted-$compiler-$update"
		contender "live-$update" live_counters "counted-$compiler-$update"
	done
	race 9
	rm -rf own
	contender own-short short_runs "counted-$compiler-single-own"
	contender live-short short_runs "counted-$compiler-single-live"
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
	compare clang-19 "LLVM's continuous mode"
}
