# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What preserving adds to dlopen and to the start of a large program, and the size of a pack.

prepare() {
	build_gauge
	build loads gcc -O2 -D_GNU_SOURCE "$PROGRAMS/loads.c"
	build empty profk-cc gcc -O2 "$PROGRAMS/empty.c"
	# The build-id reads "build-id", for loads.c to find.
	build library.so gcc -O2 -shared -fPIC "$PROGRAMS/empty.c" -Wl,--build-id=0x6275696c642d6964
	build_duktape duktape-packed profk-cc gcc
}

# padded FILE SIZE NAME
padded() {
	{ cat "$1" && head -c "$2" /dev/zero; } >"$3"
	truncate -s "$2" "$3"
	chmod +x "$3"
}

# copies copy|mkdir COUNT LIBRARY
copies() {
	rm -rf copies && mkdir copies
	"$BENCH/loads" "$@"
}

# preserved load|keep COUNT LIBRARY
preserved() {
	rm -rf profk.data
	profk-record -- "$BENCH/loads" "$@"
	expect "preserved objects" "$(find profk.data/artifacts -type f | wc -l)" $(($2 + 1))
}

# cost_of_size SIZE COUNT
cost_of_size() {
	padded "$BENCH/library.so" "$1" library
	contender plain "$BENCH/loads" load "$2" library
	contender copy copies copy "$2" library
	contender mkdir copies mkdir "$2" library
	contender preserved preserved load "$2" library
	race 7
	paste preserved.samples plain.samples | awk '{ print $1 - $2 }' >added.samples
	target "added to dlopen, ${1}iB" "$(ratio added copy)" 'x a copy' '<= 1.5' \
		"$(printf '%.0f us; mkdir alone is %.2f' "$(calculate "$(median added) / 1000")" \
			"$(ratio mkdir copy)")"
}

# added_ns load|keep COUNT
added_ns() {
	echo $(($(preserved "$@" "$BENCH/library.so") - $("$BENCH/loads" "$@" "$BENCH/library.so")))
}

# cost_of_number load|keep LABEL
cost_of_number() {
	contender few added_ns "$1" 200
	contender many added_ns "$1" 2000
	race 5
	target "$2" "$(ratio many few)" 'x 200 loads' '<= 1.1'
}

cost_of_large_program() {
	padded "$BENCH/empty" 256M large
	rm -rf profk.data
	./large
	contender small wall_ns 50 "$BENCH/empty"
	contender large wall_ns 50 ./large
	race 5
	row 'later starts of 256 MiB' "$(ratio large small)" 'x 16 KiB'
	rm -r large profk.data
}

size_of_pack() {
	with_profk mode=stream duktape duktape-packed 20 >/dev/null
	profk-dump pack -o run.pack
	expect "events in the pack" "$(profk-dump info run.pack --format=json | jq '.[0].events')" \
		"$(recorded events)"
	target 'a pack of Duktape' "$(calculate "$(stat -c %s run.pack) / $(recorded events)")" \
		bytes/event '< 2' "$(recorded events) events"
}

measure() {
	heading "Preserving and packing"
	cost_of_size 16K 200
	cost_of_size 1M 30
	cost_of_size 16M 3
	cost_of_number load 'each of 2,000, closed in turn'
	cost_of_number keep 'each of 2,000, all kept open'
	cost_of_large_program
	size_of_pack
}
