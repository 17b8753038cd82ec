// SPDX-License-Identifier: GPL-2.0
/* profk_process_buffers() and profk_snapshot(). */
#include <glib.h>
#include <kselftest_harness.h>

#include "audited.h"
#include "selftests/support/recorded.h"

#define BUFFERS build_audited("gcc", "buffers.c")
#define CALLS (1 << 20)

/* In a guest, auto is the device. */
static const char *const backends[] = { "memory", "auto" };

static json_t *process_in(const char *file)
{
	return json_array_get(dump("info %s", file), 0);
}

TEST(ten_buffers_make_eleven_visits)
{
	const char *other_backend = access("/dev/profmod", R_OK | W_OK) ? "file" : "device";

	for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
		EXPECT_STREQ(
			"11 visits\n",
			must_run(
				"PROFK_OPTIONS=backend=%s:buffer_size=4096:buffer_max=10:threshold=0 "
				"%s visit 2>&1 >joined",
				backends[i], BUFFERS));

		json_t *process = process_in("joined");

		EXPECT_STREQ(i ? other_backend : "memory", text_of(process, "backend"));
		EXPECT_GT(number_of(process, "events"), 4000);
		EXPECT_EQ(2 * CALLS,
			  number_of(process, "events") + number_of(process, "overwritten"));
	}
}

TEST(memory_makes_no_file)
{
	EXPECT_STREQ("",
		     must_run("PROFK_OPTIONS=backend=memory %s visit >/dev/null; ls -A", BUFFERS));
}

TEST(the_visits_of_a_stream_hold_every_call)
{
	for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
		must_run("PROFK_OPTIONS=backend=%s:mode=stream:buffer_max=300:buffer_size=64k "
			 "%s visit >joined",
			 backends[i], BUFFERS);
		EXPECT_STREQ("counted 1048576\n", call_tree("joined"));
	}
}

TEST(a_stream_in_memory_that_is_full_goes_on_as_a_ring)
{
	const char *limits[] = { "max_size=2m", "buffer_max=8" };

	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
		EXPECT_STREQ("1\n", must_run("PROFK_OPTIONS=backend=memory:mode=stream:%s %s visit "
					     "2>&1 >joined | grep -c 'goes on as a ring'",
					     limits[i], BUFFERS));
		EXPECT_GT(number_of(process_in("joined"), "overwritten"), CALLS);
		EXPECT_EQ(0, json_array_size(json_object_get(process_in("joined"), "damage")));
	}
}

TEST(a_visit_sees_the_pages_themselves)
{
	for (size_t i = 0; i < G_N_ELEMENTS(backends); i++)
		must_run("PROFK_OPTIONS=backend=%s:buffer_max=1 %s visit_in_place", backends[i],
			 BUFFERS);
}

TEST(nothing_takes_the_buffers_from_a_visitor)
{
	must_run("PROFK_OPTIONS=backend=memory %s visitor_that_meddles", BUFFERS);
	EXPECT_STREQ("counted 1\n", call_tree("inside.profk"));
}

TEST(a_child_forked_by_a_visitor_can_start)
{
	must_run("PROFK_OPTIONS=backend=memory %s visitor_that_forks", BUFFERS);
}

TEST(a_snapshot_holds_all_up_to_its_moment)
{
	const char *options[] = { "backend=memory", "mode=stream:buffer_size=4k", "backend=auto" };

	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		must_run("PROFK_OPTIONS=%s %s snapshot_midway", options[i], BUFFERS);
		EXPECT_STREQ("snapshot_midway 1\nsnapshot_midway>counted 10000\n",
			     call_tree("midway.profk"));
		EXPECT_STREQ("snapshot_midway",
			     frames_of(json_array_get(dump("stacks midway.profk"), 0)));
		EXPECT_STREQ("running", end_of(process_in("midway.profk")));
		EXPECT_STREQ("600\n", must_run("stat -c %%a midway.profk"));
	}
	/* Beside its original, it doubles nothing. */
	must_run("mv midway.profk profk.data");
	expect_tree("snapshot_midway 1", "snapshot_midway>counted 10000",
		    "snapshot_midway>later 1");
}

TEST(a_snapshot_that_fails_leaves_all_as_it_was)
{
	must_run("echo kept >earlier; ln -s earlier link; mkfifo pipe");
	must_run("%s snapshot_to_bad_places", BUFFERS);
	EXPECT_STREQ("earlier\nlink\npipe\nprofk.data\nkept\n", must_run("ls -A; cat link"));
	EXPECT_EQ(1, calls_of(dump("report"), "later"));
}

TEST(a_snapshot_under_load_is_whole)
{
	const char *options[] = { "backend=memory:buffer_size=4k:buffer_max=10",
				  "backend=auto:buffer_size=64k:buffer_max=64" };

	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		must_run("PROFK_OPTIONS=%s %s snapshot_under_load", options[i], BUFFERS);
		EXPECT_GT(calls_of(dump("report loaded.profk"), "inner"), 0);
		EXPECT_EQ(0,
			  json_array_size(json_object_get(process_in("loaded.profk"), "damage")));
	}
}

TEST_HARNESS_MAIN
