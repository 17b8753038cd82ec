// SPDX-License-Identifier: GPL-2.0
/* A kill at any moment loses no committed event, and leaves nothing that reads as damage. */
#include <kselftest_harness.h>

#include "selftests/support/recorded.h"

#define BATCH 50
/* Each of two threads may be inside a call, or past it but not yet past its own count. */
#define UNCOUNTED_EVENTS 4

/* clang-format off */
FIXTURE(kills) {};
FIXTURE_VARIANT(kills) { const char *compiler; const char *options; long kills; };
FIXTURE_VARIANT_ADD(kills, gcc_stream) { "gcc", "mode=stream:buffer_size=8k", 500 };
FIXTURE_VARIANT_ADD(kills, clang_stream) { "clang", "mode=stream", 250 };
FIXTURE_VARIANT_ADD(kills, gcc_ring) { "gcc", "buffer_size=4k:buffer_max=4", 250 };
FIXTURE_SETUP(kills) {}
FIXTURE_TEARDOWN(kills) {}
/* clang-format on */

static void check_victim(const json_t *processes, long pid, long returned)
{
	long made = 0;
	json_t *process;
	size_t i;

	json_array_foreach(processes, i, process) {
		if (number_of(process, "pid") != pid)
			continue;
		made = number_of(process, "events");
		if (!strcmp(text_of(process, "mode"), "ring"))
			made += number_of(process, "overwritten");
	}
	if (made < 2 * returned || made > 2 * returned + UNCOUNTED_EVENTS)
		fail_test("process %ld made %ld calls, but has %ld events", pid, returned, made);
}

TEST_F(kills, at_random_moments)
{
	const char *killer =
		compile("profk-cc %s -O2 -pthread -I.. survival/programs/random_kills.c",
			variant->compiler);

	for (long seed = 0; seed * BATCH < scaled(variant->kills); seed++) {
		char *victims = must_run("PROFK_OPTIONS=%s %s %ld %d", variant->options, killer,
					 seed, BATCH);
		json_t *processes = dump("info --all");

		for (int i = 0; i < BATCH; i++) {
			const long pid = strtol(victims, &victims, 10);

			ASSERT_LT(0, pid);
			check_victim(processes, pid, strtol(victims, &victims, 10));
		}
		EXPECT_STREQ("",
			     run("profk-dump report --all 2>&1 | grep -i 'damage\\|truncat'").out);
		must_run("rm -r profk.data");
	}
}

TEST_HARNESS_MAIN
