# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Duktape with clang's sleds, off and on. No floor can patch them, so that is the hooked build's.

# shellcheck source=selftests/bench/workloads.sh
source "$SOURCE_ROOT/selftests/bench/workloads.sh"

DAYS=40

prepare() {
	build_floor
	build_workload duktape plain-clang-19 clang-19 bare-sleds sleds
}

events_of() {
	with_profk '' duktape "duktape-$1" "$DAYS" >/dev/null
	recorded 'events + .overwritten'
}

measure() {
	local days=${LONG_RUN[duktape]} events hooked_events

	contender plain main_ns duktape duktape-plain-clang-19 "$days"
	contender bare main_ns duktape duktape-bare-sleds "$days"
	contender off main_ns with_profk autostart=0 duktape duktape-sleds "$days"
	contender muted main_ns recording mute=auto duktape duktape-sleds "$days"
	race_together 7
	heading 'Duktape with sleds, clang-19, CPU time'
	row 'no library' "$(ratio bare plain)" 'x plain'
	target off "$(ratio off bare)" 'x no library' '<= 1.02'
	row 'on, mute=auto' "$(ratio muted plain)" 'x plain'

	events=$(events_of sleds)
	hooked_events=$(events_of clang-19)
	contender plain main_ns duktape duktape-plain-clang-19 "$DAYS"
	contender floor main_ns at_floor duktape duktape-clang-19 "$DAYS"
	contender on main_ns recording '' duktape duktape-sleds "$DAYS"
	race_together 7
	target on "$(calculate "$(ratio on floor plain) * $hooked_events / $events")" 'x floor' \
		'<= 1.2' "$events events"
}
