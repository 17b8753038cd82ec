// SPDX-License-Identifier: GPL-2.0
/* selftests/run must never take a failure for a pass. */
#include <glib.h>
#include <kselftest_harness.h>

#include "selftests/support/shell.h"

#define PASSES "\"printf '1..1\\nok 1 a\\n'\""

static void expect_summary(const char *arguments, const char *summary)
{
	struct outcome outcome = run("\"$SOURCE_ROOT/selftests/run\" %s", arguments);
	bool should_pass = strstr(summary, " 0 failed") && !g_str_has_prefix(summary, "0 ");

	if (!g_str_has_suffix(outcome.out, g_strdup_printf("\n%s\n", summary)) ||
	    should_pass != !outcome.status)
		fail_test("status %d from %s:\n%s", outcome.status, arguments, outcome.out);
}

TEST(cases_are_counted_one_by_one)
{
	expect_summary(PASSES " " PASSES
			      " \"printf '1..3\\r\\nok 1\\r\\nok 2 # SKIP x\\r\\nok 3\\r\\n'\"",
		       "4 passed, 0 failed, 1 skipped");
	expect_summary("\"printf '1..2\\nnot ok 1\\nok 2\\n1..1\\nnot ok 1\\n# ok 2\\n'; exit 1\"",
		       "1 passed, 2 failed, 0 skipped");
}

TEST(a_summary_of_nested_cases_is_not_one_more)
{
	expect_summary("\"printf '1..2\\n  1..2\\n  ok 1\\n  not ok 2\\nnot ok 1\\n"
		       "  1..1\\n  ok 1\\nnot ok 2\\n'\"",
		       "2 passed, 2 failed, 0 skipped");
}

TEST(a_skip_is_no_pass)
{
	expect_summary("'echo 1..0 \\# SKIP; exit 4'", "0 passed, 0 failed, 1 skipped");
}

TEST(a_bad_end_is_a_failure)
{
	expect_summary(PASSES "'; kill -SEGV $$'", "1 passed, 1 failed, 0 skipped");
	expect_summary(PASSES "'; exit 3'", "1 passed, 1 failed, 0 skipped");
	expect_summary(PASSES "'; echo Bail out!'", "1 passed, 1 failed, 0 skipped");
	expect_summary("\"printf '1..2\\nok 1\\n'\"", "1 passed, 1 failed, 0 skipped");
	expect_summary("true ./missing " PASSES, "1 passed, 2 failed, 0 skipped");
}

TEST(a_hang_is_a_failure)
{
	expect_summary("--timeout 1 'sleep 25'", "0 passed, 1 failed, 0 skipped");
}

TEST(two_run_at_a_time)
{
	must_run("mkfifo meeting");
	expect_summary(PASSES "' >meeting; '" PASSES " 'cat meeting'",
		       "2 passed, 0 failed, 0 skipped");
}

TEST(signals_reach_tests_as_usual)
{
	expect_summary("'kill -INT $$; '" PASSES, "0 passed, 1 failed, 0 skipped");
}

TEST(only_picks_by_name)
{
	expect_summary("--only 'Hooks, reader' ': hooks; '" PASSES " ': reader; '" PASSES " false",
		       "2 passed, 0 failed, 0 skipped");
	EXPECT_TRUE(strstr(run("\"$SOURCE_ROOT/selftests/run\" --only hoks true").err, "'hoks'"));
}

TEST_HARNESS_MAIN
