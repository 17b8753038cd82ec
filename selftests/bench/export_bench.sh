# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The speed and size of the Perfetto export, against uftrace's, on Duktape's calls.

DAYS=2

prepare() {
	build_gauge
	build_duktape duktape-clang-19 profk-cc clang-19
	build_duktape duktape-hooked clang-19 -finstrument-functions-after-inlining
}

# The gauge discards what a command prints, so no disk is timed.
events_a_microsecond() {
	calculate "$1 * 1000 / $(wall_ns 1 "${@:2}")"
}

# bytes_an_event EVENTS COMMAND...
bytes_an_event() {
	calculate "$("${@:2}" | wc -c) / $1"
}

measure() {
	local perfetto=(profk-dump export --format=perfetto) chrome=(profk-dump export --format=chrome)
	local peer=(uftrace dump --chrome --no-pager) events peer_events size peer_size

	uftrace record --no-libcall --no-event "$BENCH/duktape-hooked" "$SOURCE_ROOT/demo/workload.js" \
		"$DAYS" >/dev/null
	with_profk mode=stream duktape duktape-clang-19 "$DAYS" >/dev/null
	events=$(recorded events)
	expect "events in the export" \
		"$("${chrome[@]}" | awk '/"ph":"[BE]"/ { n++ } /"cat":"call"/ { n += 2 } END { print n }')" \
		"$events"
	peer_events=$("${peer[@]}" | grep -c '"ph":"[BE]"')
	size=$(bytes_an_event "$events" "${perfetto[@]}")
	peer_size=$(bytes_an_event "$peer_events" "${peer[@]}")

	contender perfetto events_a_microsecond "$events" "${perfetto[@]}"
	contender chrome events_a_microsecond "$events" "${chrome[@]}"
	contender uftrace events_a_microsecond "$peer_events" "${peer[@]}"
	race 3

	heading "Exports of Duktape, $events events"
	row 'uftrace dump --chrome' "$(median uftrace)" million/s \
		"$(printf %.1f "$peer_size") bytes/event"
	row 'profk, chrome' "$(median chrome)" million/s
	row 'profk, perfetto' "$(median perfetto)" million/s \
		"$(printf '%.1f bytes/event, in %.0f MB' "$size" "$(peak_mb "${perfetto[@]}")")"
	target 'perfetto, speed' "$(ratio perfetto uftrace)" 'x uftrace' '>= 5'
	target 'perfetto, size' "$(calculate "$size / $peer_size")" 'x uftrace' '<= 0.333'
}
