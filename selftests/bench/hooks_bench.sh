# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cost of an event: what a traced run takes over the plain one, against the floor's.

CALLS=8000000

prepare() {
	build_floor
	for compiler in gcc clang; do
		build_timed "loop-plain-$compiler" "$compiler" "$PROGRAMS/loop.c"
		build_timed "loop-$compiler" profk-cc "$compiler" "$PROGRAMS/loop.c"
	done
}

traced_loop() {
	main_ns with_profk "mode=$1" "$BENCH/loop-$2" "$3" "$CALLS"
	is_first_round || return 0
	expect "events kept or overwritten by a $1" "$(recorded 'events + .overwritten')" \
		$((2 * (CALLS + $3 + 1)))
	[[ $1 == ring ]] || expect "events overwritten by a stream" "$(recorded overwritten)" 0
}

event_ns() {
	calculate "($(median "$1") - $(median plain)) * $busy_cores / (2 * $CALLS)"
}

race_loops() {
	local compiler=$1 threads=$2
	local busy_cores=$((threads < $(nproc) ? threads : $(nproc)))

	contender plain main_ns "$BENCH/loop-plain-$compiler" "$threads" "$CALLS"
	contender floor main_ns at_floor "$BENCH/loop-$compiler" "$threads" "$CALLS"
	contender ring traced_loop ring "$compiler" "$threads"
	contender stream traced_loop stream "$compiler" "$threads"
	contender profile traced_loop profile "$compiler" "$threads"
	race 7

	heading "Call loop, $compiler, $threads thread(s), $((2 * CALLS)) events"
	row floor "$(event_ns floor)" ns/event
	target ring "$(ratio ring floor plain)" 'x floor' '<= 1.1' "$(printf '%.1f ns' "$(event_ns ring)")"
	target stream "$(ratio stream floor plain)" 'x floor' '<= 1.5' \
		"$(printf '%.1f ns' "$(event_ns stream)")"
	target profile "$(ratio profile floor plain)" 'x floor' '<= 1.3' \
		"$(printf '%.1f ns' "$(event_ns profile)")"
}

measure() {
	race_loops clang 1
	for threads in 1 "$(nproc)" 64; do
		race_loops gcc "$threads"
	done
}
