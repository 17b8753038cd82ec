# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What profk adds to a program that does nothing, from its start to its parent's wait().

RUNS=100

prepare() {
	build_gauge
	build empty-plain gcc -O2 "$PROGRAMS/empty.c"
	build empty profk-cc gcc -O2 "$PROGRAMS/empty.c"
}

traced_runs() {
	with_profk "mode=$1" wall_ns "$RUNS" "$BENCH/empty"
	expect "recordings" "$(find profk.data -name '*.profk' | wc -l)" "$RUNS"
}

microseconds() {
	printf '%.0f us' "$(calculate "$(median "$1") / 1000")"
}

measure() {
	contender plain wall_ns "$RUNS" "$BENCH/empty-plain"
	contender ring traced_runs ring
	contender stream traced_runs stream
	contender memory with_profk backend=memory wall_ns "$RUNS" "$BENCH/empty"
	contender record wall_ns "$RUNS" profk-record -o recorded "$BENCH/empty"
	race 9

	heading "An empty program"
	row plain "$(calculate "$(median plain) / 1000")" us
	target ring "$(ratio ring plain)" 'x plain' '<= 2' "$(microseconds ring)"
	target stream "$(ratio stream plain)" 'x plain' '<= 2' "$(microseconds stream)"
	row 'with no file' "$(ratio memory plain)" 'x plain'
	row 'under profk-record' "$(ratio record plain)" 'x plain'
}
