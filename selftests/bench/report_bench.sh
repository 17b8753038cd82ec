# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The size of a stream, and the speed and memory of a report, on Duktape's calls.

DAYS=10
UFTRACE_DAYS=2

prepare() {
	build_gauge
	build_duktape duktape-clang-19 profk-cc clang-19
	build_duktape duktape-hooked clang-19 -finstrument-functions-after-inlining
}

# record_stream DAYS: prints the number of events.
record_stream() {
	with_profk mode=stream duktape duktape-clang-19 "$1" >/dev/null
	expect "events missing from a stream" "$(recorded 'overwritten + .lost')" 0
	recorded events
}

# millions_a_second EVENTS PROGRAM...
millions_a_second() {
	calculate "$1 * 1000 / $(wall_ns 1 "${@:2}")"
}

# race_readers EVENTS: on one core and on all.
race_readers() {
	contender one millions_a_second "$1" taskset -c 0 profk-dump report
	contender all millions_a_second "$1" profk-dump report
	race 3
}

# measure_size MILLIONS EVENTS_A_DAY: a stream of at least that size.
measure_size() {
	local events

	events=$(record_stream $(($1 * 1050000 / $2 + 1)))
	expect "a large enough stream" $((events >= $1 * 1000000)) 1
	race_readers "$events"

	first_speed=${first_speed:-$(median one)}
	heading "A report of $events events"
	row 'on one core' "$(median one)" million/s
	target "on $(nproc) cores" "$(ratio all one)" 'x one core' '> 1'
	target 'time per event' "$(calculate "$first_speed / $(median one)")" 'x smallest' '<= 1.1'
	target memory "$(peak_mb profk-dump report)" MB '< 100'
	target 'size of the stream' "$(calculate "$(stat -c %s profk.data/*.profk) / $events")" \
		bytes/event '<= 8.5'
}

measure() {
	local events uftrace_events reported first_speed=

	uftrace record --no-libcall --no-event "$BENCH/duktape-hooked" "$SOURCE_ROOT/demo/workload.js" \
		"$UFTRACE_DAYS" >/dev/null
	uftrace_events=$(($(cat uftrace.data/[0-9]*.dat | wc -c) / 16))
	events=$(record_stream "$DAYS")
	reported=$(profk-dump report --format=json | jq 'map(.calls) | add')
	expect "events in the report" $((2 * reported)) "$events"

	contender uftrace millions_a_second "$uftrace_events" uftrace report --no-pager
	race_readers "$events"

	heading "Reports of Duktape"
	row "uftrace, $uftrace_events events" "$(median uftrace)" million/s \
		"in $(printf %.0f "$(peak_mb uftrace report --no-pager)") MB"
	row "profk, $events events" "$(median one)" million/s
	target 'on one core' "$(ratio one uftrace)" 'x uftrace' '>= 50'
	for millions in 10 100 1000; do
		measure_size "$millions" $((events / DAYS))
	done
}
