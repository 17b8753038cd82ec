# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# How well self times agree with perf's samples of the plain build.

# shellcheck source=selftests/bench/workloads.sh
source "$SOURCE_ROOT/selftests/bench/workloads.sh"

prepare() {
	for workload in "${WORKLOADS[@]}"; do
		build_workload "$workload" plain-gcc gcc
	done
}

# Turns lines of weight and name into each name's share, largest first.
shares() {
	awk -F '\t' '{ weight[$2] += $1; all += $1 }
		END { for (name in weight) print weight[name] / all "\t" name }' | sort -gr
}

# A sample in libc or the kernel goes to the program's innermost function, as that time does in
# a trace. So do those in parts and copies such as f.cold and f.isra.0.
sampled_shares() {
	local plain=$BENCH/$workload-plain-gcc

	perf record -q -N -e cpu-clock -F 5000 --call-graph dwarf,2048 -- "$plain" "${arguments[@]}" >/dev/null
	perf script --no-inline --no-demangle -F ip,sym,dso |
		awk -v own="($plain)" '!NF { found = 0 }
			!found && $NF == own { found = 1; sub(/\..*/, "", $2); print "1\t" $2 }' |
		c++filt --no-verbose | shares
}

traced_shares() {
	profk-dump report --format=json "$@" | jq -r '.[] | [.self_ns, .function] | @tsv' | shares
}

# agreement LABEL SHARES: with the file `sampled`.
agreement() {
	local common overlap

	read -r common overlap < <(awk -F '\t' 'NR == FNR { share[$2] = $1; rank[$2] = FNR; next }
		FNR <= 10 && $2 in rank && rank[$2] <= 10 { common++ }
		{ overlap += $1 < share[$2] ? $1 : share[$2] }
		END { print common + 0, 100 * overlap }' sampled "$2")
	row "$1" "$common" 'of top ten' "$(printf '%.0f%% of the time in the same functions' "$overlap")"
}

measure() {
	for workload in "${WORKLOADS[@]}"; do
		arguments_of "$workload" $((2 * LONG_RUN[$workload]))
		sampled_shares >sampled
		sampled_shares >again
		with_profk mode=profile "$BENCH/$workload-gcc" "${arguments[@]}" >/dev/null
		traced_shares >traced
		traced_shares --subtract-hooks >subtracted

		heading "${TITLES[$workload]}: self time against perf's samples of the plain build"
		agreement 'perf, run again' again
		agreement 'report' traced
		agreement 'report --subtract-hooks' subtracted
	done
}
