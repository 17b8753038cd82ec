# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Other tracers, each told to keep every event, on builds by one compiler. Only the time in main()
# counts, so what a peer does before it, after it or on another core is free.

# shellcheck source=selftests/bench/workloads.sh
source "$SOURCE_ROOT/selftests/bench/workloads.sh"

CALLS=1000000
XRAY=(clang-19 -fxray-instrument -fxray-instruction-threshold=1 "$PROGRAMS/xray_fdr.c")
HOOKED=(clang-19 -finstrument-functions-after-inlining)
TRACERS=(floor profk_ring profk_stream uftrace xray_fdr xray_basic lttng)

prepare() {
	build_floor
	build count_fdr gcc -O2 "$PROGRAMS/count_fdr.c"
	for workload in "${WORKLOADS[@]}"; do
		build_workload "$workload" plain-clang-19 clang-19 hooked xray
	done
	build_timed loop-plain-clang-19 clang-19 "$PROGRAMS/loop.c"
	build_timed loop-clang-19 profk-cc clang-19 "$PROGRAMS/loop.c"
	build_timed loop-hooked "${HOOKED[@]}" "$PROGRAMS/loop.c"
	build_timed loop-xray "${XRAY[@]}" "$PROGRAMS/loop.c"
}

# trace TRACER WORKLOAD ARGUMENT...: leaves the trace in ./peer.data.
trace() {
	local tracer=$1 program=$BENCH/$2
	shift 2

	case $tracer in
	floor) at_floor "$program-clang-19" "$@" ;;
	profk_*) PROFK_OPTIONS="mode=${tracer#*_}:output=peer.data" "$program-clang-19" "$@" ;;
	small_ring) PROFK_OPTIONS=buffer_size=256k:buffer_max=8:output=peer.data "$program-clang-19" "$@" ;;
	uftrace) uftrace record --no-libcall --no-event -d peer.data "$program-hooked" "$@" ;;
	xray_fdr)
		XRAY_OPTIONS=xray_logfile_base=peer.data/ \
			XRAY_FDR_OPTIONS=func_duration_threshold_us=0:buffer_size=262144:buffer_max=512 \
			"$program-xray" "$@" 2>xray.log
		;;
	xray_basic)
		XRAY_OPTIONS='patch_premain=true xray_mode=xray-basic xray_logfile_base=peer.data/' \
			XRAY_BASIC_OPTIONS=func_duration_threshold_us=0:max_stack_depth=1024 \
			"$program-xray" "$@" 2>xray.log
		;;
	lttng) "$SOURCE_ROOT/selftests/bench/with-lttng" "$program-hooked" "$@" ;;
	esac
}

bytes_in() {
	find peer.data -type f -name "$1" -printf '%s\n' | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# Prints the events that the tracer kept, and the bytes that hold them.
kept_by() {
	case $1 in
	profk_*) echo "$(profk-dump info peer.data --format=json | jq '.[0].events') $(bytes_in '*.profk')" ;;
	uftrace) echo "$(($(bytes_in '[0-9]*.dat') / 16)) $(bytes_in '[0-9]*.dat')" ;;
	xray_fdr) echo "$(cat peer.data/* | "$BENCH/count_fdr") $(bytes_in '*')" ;;
	xray_basic) echo "$(($(bytes_in '*') / 32 - 1)) $(bytes_in '*')" ;;
	lttng)
		echo "$(babeltrace2 peer.data -c sink.utils.counter -p step=+0 |
			awk '/Event message/ { print $1 }') $(bytes_in 'calls_*')"
		;;
	esac
}

sample() {
	rm -rf peer.data peer.data.old
	[[ $1 != xray_* ]] || mkdir peer.data
	main_ns trace "$@"
	! is_first_round || kept_by "$1" >"$1.kept"
	[[ $1 == profk_* || $1 == small_ring ]] || return 0
	expect "events lost by $1" "$(profk-dump info peer.data --format=json | jq '.[0].lost')" 0
}

# race_tracers TITLE WORKLOAD ARGUMENT...
race_tracers() {
	local title=$1 tracer events kept bytes
	shift

	contender plain main_ns "$BENCH/$1-plain-clang-19" "${@:2}"
	for tracer in "${TRACERS[@]}"; do
		contender "$tracer" sample "$tracer" "$@"
	done
	contender small_ring sample small_ring "$@"
	race 3

	read -r events bytes <profk_stream.kept
	heading "Peers on $title, $events events"
	for tracer in "${TRACERS[@]:1}"; do
		read -r kept bytes <"$tracer.kept"
		row "${tracer/_/ }" "$(ratio "$tracer" floor plain)" 'x floor' "$(
			printf '%6.1f x plain, %4.1f bytes/event, kept %.1f%%' "$(ratio "$tracer" plain)" \
				"$(calculate "$bytes / $kept")" "$(calculate "100 * $kept / $events")"
		)"
		# Sleds and hooks differ a little in what is left after inlining.
		expect "$tracer keeping the events" "$(calculate "$kept > 0.9 * $events")" 1
	done
}

# compare_with_fastest PEER...: a small ring shows what is left without the cost of new pages.
compare_with_fastest() {
	local peer fastest

	fastest=$(for peer; do echo "$(median "$peer") $peer"; done |
		sort -g | awk 'NR == 1 { print $2 }')
	target "ring's overhead" "$(ratio profk_ring "$fastest" plain)" "x ${fastest/_/ }" '<= 0.2' \
		"$(printf 'the floor is %.2f' "$(ratio floor "$fastest" plain)")"
	row 'that of a ring of 2 MiB' "$(ratio small_ring "$fastest" plain)" "x ${fastest/_/ }"
}

# Long enough for the ring to wrap, as XRay's FDR does too. The other peers would take minutes.
race_long_run() {
	local tracer peers=(uftrace xray_fdr)

	contender plain main_ns "$BENCH/$1-plain-clang-19" "${@:2}"
	for tracer in floor small_ring profk_ring profk_stream "${peers[@]}"; do
		contender "$tracer" sample "$tracer" "$@"
	done
	race 3

	heading "The fastest peers on ${TITLES[$1]}, $(cut -d ' ' -f 1 profk_stream.kept) events"
	for tracer in floor profk_ring profk_stream "${peers[@]}"; do
		row "${tracer/_/ }" "$(ratio "$tracer" plain)" 'x plain'
	done
	for tracer in profk_ring "${peers[@]}"; do
		expect "$tracer keeping a ring's worth" $(($(cut -d ' ' -f 1 "$tracer.kept") > 7000000)) 1
	done
	compare_with_fastest "${peers[@]}"
}

measure() {
	for threads in 1 "$(nproc)" 64; do
		race_tracers "the call loop, $threads thread(s)" loop "$threads" "$CALLS"
	done
	for workload in "${WORKLOADS[@]}"; do
		arguments_of "$workload" "${SHORT_RUN[$workload]}"
		race_tracers "${TITLES[$workload]}" "$workload" "${arguments[@]}"
		compare_with_fastest "${TRACERS[@]:3}"
		arguments_of "$workload" "${LONG_RUN[$workload]}"
		race_long_run "$workload" "${arguments[@]}"
	done
}
