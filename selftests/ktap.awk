# SPDX-License-Identifier: GPL-2.0
# Nests one command's output in that of selftests/run, and counts its test cases. The output may
# be several TAP documents in a row, or nest its own by indenting them.

function fail(what) {
	failed++
	print "# FAILED " ENVIRON["NAME"] ": " what >>failures
}

{
	sub(/\r$/, "")
	print "  " $0
	match($0, /^ */)
	depth = RLENGTH
	line = substr($0, depth + 1)
}

line ~ /^1\.\.[0-9]+/ {
	planned += substr(line, 4)
	if (line ~ /^1\.\.0 +# *[Ss][Kk][Ii][Pp]/)
		skipped++
}

line ~ /^Bail out!/ {
	fail(line)
}

line ~ /^(not )?ok( |$)/ {
	# A result that follows deeper ones only sums them up.
	is_summary = results++ && depth < last_depth
	last_depth = depth
	if (line ~ /^not/) {
		if (!is_summary || failed == failed_before[depth] + 0)
			fail(line)
	} else if (!is_summary && toupper(line) ~ /# *(SKIP|XFAIL|TODO)/) {
		skipped++
	} else if (!is_summary) {
		passed++
	}
	for (deeper = depth; deeper < 16; deeper++)
		failed_before[deeper] = failed
}

END {
	KSFT_SKIP = 4
	if (status && seconds >= limit)
		fail("timed out after " limit " s")
	else if (status > 128)
		fail("died of signal " (status - 128))
	else if (results != planned)
		fail("planned " (planned + 0) " results, gave " (results + 0))
	else if (status && !failed && !(status == KSFT_SKIP && skipped))
		fail("exited with status " status)
	else if (!passed && !failed && !skipped)
		fail("gave no results")

	printf "%s %d %s # %s%d s\n", failed ? "not ok" : "ok", number, ENVIRON["NAME"],
		failed || passed ? "" : "SKIP ", seconds
	print passed + 0, failed + 0, skipped + 0 >>counts
}
