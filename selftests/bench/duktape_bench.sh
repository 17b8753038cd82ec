# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cost of an event in a real program, where hooks compete for caches and branch predictors.

DAYS=40

prepare() {
	build_floor
	for compiler in gcc clang-19; do
		build_duktape "duktape-plain-$compiler" "$compiler"
		build_duktape "duktape-$compiler" profk-cc "$compiler"
	done
}

traced_duktape() {
	main_ns with_profk "mode=$1" duktape "duktape-$2" "$DAYS"
	expect "events lost by a $1" "$(recorded lost)" 0
	[[ $1 == ring ]] && return
	expect "events overwritten by a stream" "$(recorded overwritten)" 0
	recorded events >../count
}

times_plain() {
	printf '%.1f x plain' "$(ratio "$1" plain)"
}

measure() {
	for compiler in gcc clang-19; do
		contender plain main_ns duktape "duktape-plain-$compiler" "$DAYS"
		contender floor main_ns at_floor duktape "duktape-$compiler" "$DAYS"
		contender ring traced_duktape ring "$compiler"
		contender stream traced_duktape stream "$compiler"
		contender profile main_ns recording mode=profile duktape "duktape-$compiler" "$DAYS"
		contender ballast main_ns with_ballast duktape "duktape-$compiler" "$DAYS"
		race_together 5

		heading "Duktape, $compiler, $(<count) events, CPU time"
		row floor "$(calculate "($(median floor) - $(median plain)) / $(<count)")" ns/event \
			"$(printf '%23s %s' '' "$(times_plain floor)")"
		row 'with 40 idle instructions' "$(ratio ballast floor plain)" 'x floor'
		target ring "$(ratio ring floor plain)" 'x floor' '<= 1.1' "$(times_plain ring)"
		target stream "$(ratio stream floor plain)" 'x floor' '<= 1.5' "$(times_plain stream)"
		target profile "$(ratio profile floor plain)" 'x floor' '<= 1.3' "$(times_plain profile)"
	done
}
