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

TEST_HARNESS_MAIN
