// SPDX-License-Identifier: GPL-2.0
/* Durations agree with the kernel's clock, and a threshold drops short calls only. */
#include <kselftest_harness.h>

#include "selftests/support/recorded.h"

#define DURATIONS(compiler) compile("profk-cc " compiler " -O2 -I.. hooks/programs/durations.c")

/* The program reads the clock just inside and just outside the calls, so these are bounds. */
static void expect_true_duration(struct __test_metadata *_metadata, char *printed)
{
	const long inside_ns = strtol(printed, &printed, 10);
	const long outside_ns = strtol(printed, NULL, 10);
	const long measured_ns =
		number_of(row_where(dump("report"), "function", "slow"), "total_ns");

	EXPECT_LE(500000000, inside_ns);
	EXPECT_LE(inside_ns - inside_ns / 500, measured_ns);
	EXPECT_GE(outside_ns + outside_ns / 500, measured_ns);
}

TEST(a_killed_run_has_true_durations)
{
	expect_true_duration(_metadata, run("%s", DURATIONS("gcc")).out);
	EXPECT_EQ(1004, calls_of(dump("report"), "quick"));
}

static void expect_long_calls_only(struct __test_metadata *_metadata, const char *program)
{
	expect_true_duration(_metadata, run("PROFK_OPTIONS=threshold=200ms %s", program).out);
	expect_tree("main 1", "main>around_slow 2", "main>around_slow>slow 2", "main>unfinished 1");
	EXPECT_STREQ("unfinished main", frames_of(json_array_get(dump("stacks"), 0)));
}

TEST(threshold_with_gcc)
{
	expect_long_calls_only(_metadata, DURATIONS("gcc"));
}

TEST(threshold_with_clang)
{
	expect_long_calls_only(_metadata, DURATIONS("clang"));
}

TEST(a_threshold_that_every_call_reaches_changes_nothing)
{
	const char *program =
		compile("profk-cc gcc -O2 -D_GNU_SOURCE -pthread -I.. hooks/programs/flow.c");

	must_run("PROFK_OPTIONS=output=all %s longjmps", program);
	must_run("PROFK_OPTIONS=threshold=1ns %s longjmps", program);
	EXPECT_STREQ(call_tree("all"), call_tree(""));
}

TEST_HARNESS_MAIN
