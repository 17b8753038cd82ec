# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Ten times the threads or processes, to record and to read. artifacts_bench.sh has the objects.

prepare() {
	build_gauge
	build many profk-cc gcc -O2 -pthread "$PROGRAMS/many.c"
}

# recording_ns KIND COUNT: leaves the recordings in ./COUNT.
recording_ns() {
	rm -rf "$2"
	PROFK_OPTIONS=output=$2 wall_ns 1 "$BENCH/many" "$@"
}

# scale KIND COUNT
scale() {
	local few=$2 many=$((10 * $2))

	contender few recording_ns "$1" "$few"
	contender many recording_ns "$1" "$many"
	race 5
	target "$many $1, to record" "$(ratio many few)" "x $few" '<= 12'
	expect "calls by $1" \
		"$(profk-dump report "$many" -f work --format=json | jq 'map(.calls) | add')" "$many"
	for command in report stacks; do
		contender few wall_ns 1 profk-dump "$command" "$few"
		contender many wall_ns 1 profk-dump "$command" "$many"
		race 5
		target "$many $1, $command" "$(ratio many few)" "x $few" '<= 12'
	done
}

measure() {
	heading 'Ten times as many'
	scale threads 1000
	scale processes 200
}
