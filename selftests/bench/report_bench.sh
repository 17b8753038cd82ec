# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The size of a stream, and the speed and memory of a report, on Duktape's calls.

DAYS=10
UFTRACE_DAYS=2
MANY_EVENTS=100000000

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

measure() {
	local events uftrace_events reported small_peak

	uftrace record --no-libcall --no-event "$BENCH/duktape-hooked" "$SOURCE_ROOT/demo/workload.js" \
		"$UFTRACE_DAYS" >/dev/null
	uftrace_events=$(($(cat uftrace.data/[0-9]*.dat | wc -c) / 16))
	events=$(record_stream "$DAYS")
	reported=$(profk-dump report --format=json | jq 'map(.calls) | add')
	expect "events in the report" $((2 * reported)) "$events"

	contender profk millions_a_second "$events" profk-dump report
	contender uftrace millions_a_second "$uftrace_events" uftrace report --no-pager
	race 3
	small_peak=$(peak_mb profk-dump report)

	heading "Reports of Duktape"
	row "uftrace, $uftrace_events events" "$(median uftrace)" million/s \
		"in $(printf %.0f "$(peak_mb uftrace report --no-pager)") MB"
	row "profk, $events events" "$(median profk)" million/s "in $(printf %.0f "$small_peak") MB"
	target speed "$(ratio profk uftrace)" 'x uftrace' '>= 20'

	events=$(record_stream $((DAYS * MANY_EVENTS / events + 2)))
	expect "a large enough stream" $((events >= MANY_EVENTS)) 1
	target "memory at $events events" "$(peak_mb profk-dump report)" MB '< 100'
	target 'size of that stream' "$(calculate "$(stat -c %s profk.data/*.profk) / $events")" \
		bytes/event '<= 8.5'
}
