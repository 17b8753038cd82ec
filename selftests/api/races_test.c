// SPDX-License-Identifier: GPL-2.0
/* Control calls, forks and dup2() beside threads that are inside the library. */
#include <kselftest_harness.h>

#include "selftests/support/recorded.h"

/* The program makes the checks. */
static void race(const char *compiler, const char *scenario, long rounds)
{
	must_run("ulimit -n 1024; PROFK_OPTIONS=autostart=0:preserve=none %s %s %ld",
		 compile("profk-cc %s -O2 -D_GNU_SOURCE -pthread -I.. api/programs/races.c",
			 compiler),
		 scenario, scaled(rounds));
}

TEST(a_reset_does_not_crash_a_thread_that_learns_a_name)
{
	race("gcc", "reset_while_filters_learn", 5000);
}

TEST(a_descriptor_that_the_program_takes_stays_open)
{
	race("gcc", "take_the_descriptor", 100);
}

TEST(a_child_forked_during_a_reset_has_its_sleds)
{
	race("--instrument=sleds clang", "fork_during_resets", 500);
}

#define STALLED compile("profk-cc gcc -O2 -D_GNU_SOURCE -pthread -I.. api/programs/stalled.c")

TEST(a_hook_that_waits_for_a_page_outlives_its_recording)
{
	const char *scenarios[] = { "released", "replaced" };

	for (int i = 0; i < 2; i++) {
		struct outcome outcome =
			run("PROFK_OPTIONS=autostart=0 %s %s", STALLED, scenarios[i]);

		if (outcome.status == 77)
			SKIP(return, "the kernel has no userfaultfd");
		EXPECT_EQ(0, outcome.status);
		EXPECT_STREQ("", outcome.err);
	}
}

TEST(a_released_recording_takes_nothing_from_the_data_limit)
{
	must_run("PROFK_OPTIONS=autostart=0 %s keeps_no_data", STALLED);
}

TEST_HARNESS_MAIN
