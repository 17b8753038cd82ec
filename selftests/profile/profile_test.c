// SPDX-License-Identifier: GPL-2.0
/* mode=profile tells what a stream of the same run tells, in space that does not grow with time. */
#include <glib.h>

#include "selftests/support/recorded.h"
#include "selftests/support/toolchains.h"

#define PROFILE "PROFK_OPTIONS=mode=profile"
#define GCC(source) compile("profk-cc gcc -O2 -D_GNU_SOURCE -pthread -I.. " source)
#define WALKS GCC("profile/programs/walks.c")

static void record_both(const char *options, const char *program, const char *arguments)
{
	must_run("rm -rf stream profk.data; PROFK_OPTIONS=mode=stream:output=stream %s %s", program,
		 arguments);
	must_run(PROFILE "%s %s %s", options, program, arguments);
}

static void expect_same_counts(const char *view)
{
	json_t *expected = dump("report stream %s", view);
	json_t *found = dump("report %s", view);
	json_t *row;
	size_t i;

	if (!json_array_size(expected) || json_array_size(expected) != json_array_size(found))
		fail_test("expected %s, but found %s", json_dumps(expected, 0),
			  json_dumps(found, 0));
	json_array_foreach(expected, i, row) {
		if (calls_of(found, text_of(row, "function")) != number_of(row, "calls"))
			fail_test("expected %s, but found %s", json_dumps(row, 0),
				  json_dumps(found, 0));
	}
}

/* Self times add up to main's total, and no function's total exceeds that. */
static void expect_consistent_times(void)
{
	json_t *report = dump("report");
	const long long whole = number_of(row_where(report, "function", "main"), "total_ns");
	long long self = 0;
	json_t *row;
	size_t i;

	json_array_foreach(report, i, row) {
		self += number_of(row, "self_ns");
		if (number_of(row, "total_ns") > whole ||
		    number_of(row, "self_ns") > number_of(row, "total_ns"))
			fail_test("times do not nest: %s", json_dumps(report, 0));
	}
	/* Each path's time is rounded down to a nanosecond. */
	if (self > whole || self < whole - whole / 50)
		fail_test("self times do not add up: %s", json_dumps(report, 0));
}

TEST_F(each, the_tree_is_a_streams)
{
	const char *flows[] = { "tree", "tail_calls", "longjmps", "cold_paths", "thread_exits" };

	for (int i = 0; i < 5; i++) {
		record_both("", BUILD_C("hooks/programs/flow.c"), flows[i]);
		EXPECT_STREQ(call_tree("stream"), call_tree(""));
	}
	record_both("", BUILD_C("process/programs/children.c"), "by_fork");
	EXPECT_STREQ(call_tree("stream"), call_tree(""));
	record_both("", BUILD_C("hooks/programs/threads.c"), "8 10000");
	EXPECT_STREQ(call_tree("stream"), call_tree(""));
}

TEST(every_view_of_random_trees)
{
	for (int seed = 1; seed <= scaled(3); seed++) {
		record_both("", WALKS, g_strdup_printf("%d 2000", seed));
		EXPECT_STREQ(call_tree("stream"), call_tree(""));
		EXPECT_STREQ(call_tree("stream --function east"), call_tree("--function east"));
		expect_same_counts("");
		expect_same_counts("--callers east");
		expect_same_counts("--callees east");
		expect_consistent_times();
		EXPECT_EQ(number_of(json_array_get(dump("info stream"), 0), "events"),
			  number_of(only_process(), "events"));
		EXPECT_EQ(0, number_of(only_process(), "overwritten"));
		EXPECT_STREQ("", run("profk-dump report").err);
	}
}

TEST(a_full_table_counts_by_function_and_says_so)
{
	const char *limits[] = { ":buffer_size=4k:buffer_max=1", ":max_size=64k" };

	for (int i = 0; i < 2; i++) {
		record_both(limits[i], WALKS, "1 2000");
		expect_same_counts("");
		expect_consistent_times();
		EXPECT_NE(NULL, strstr(run("profk-dump report").err, "by function only"));
		EXPECT_NE(NULL, strstr(must_run("profk-dump info"), "by function only"));
		EXPECT_NE(NULL, strstr(call_tree(""), "(calls without a path)>north "));
	}
}

TEST_F(each, recursion_deeper_than_paths_and_frames)
{
	must_run(PROFILE " %s deep", BUILD_C("hooks/programs/stacks.c"));

	json_t *report = dump("report");

	EXPECT_EQ(140000, calls_of(report, "recurse"));
	EXPECT_EQ(1, calls_of(report, "leaf"));
	EXPECT_GE(number_of(row_where(report, "function", "deep"), "total_ns"),
		  number_of(row_where(report, "function", "recurse"), "total_ns"));
	EXPECT_NE(NULL, strstr(call_tree(""), "\ndeep>after 1\n"));
}

TEST(true_durations_of_a_killed_run)
{
	char *printed = run(PROFILE " %s", GCC("hooks/programs/durations.c")).out;
	const long inside_ns = strtol(printed, &printed, 10);
	const long outside_ns = strtol(printed, NULL, 10);
	json_t *slow = row_where(dump("report"), "function", "slow");

	EXPECT_LE(inside_ns - inside_ns / 200, number_of(slow, "total_ns"));
	EXPECT_GE(outside_ns + outside_ns / 200, number_of(slow, "total_ns"));
	expect_consistent_times();
	EXPECT_STREQ("unfinished main", frames_of(json_array_get(dump("stacks"), 0)));
}

TEST(live_and_after_sigkill)
{
	const pid_t pid = start("env " PROFILE " %s wait %ld", GCC("survival/programs/deaths.c"),
				scaled(2000000));

	wait_for_file("ready");

	const char *live = call_tree("");

	kill(pid, SIGKILL);
	reap(pid);
	EXPECT_STREQ(live, call_tree(""));
	EXPECT_EQ(2 * scaled(2000000), calls_of(dump("report"), "leaf"));
	EXPECT_EQ(1, calls_of(dump("report"), "hang"));
	EXPECT_GT(512 << 10, strtol(must_run("cat profk.data/*.profk | wc -c"), NULL, 10));
}

TEST(short_threads_share_trees)
{
	must_run("THREADS=%ld " PROFILE " %s many_threads", 10 * scaled(1000),
		 GCC("process/programs/surroundings.c"));
	EXPECT_EQ(10 * scaled(1000), calls_of(dump("report"), "leaf"));
	EXPECT_GT(512 << 10, strtol(must_run("cat profk.data/*.profk | wc -c"), NULL, 10));
}

TEST(one_address_in_two_libraries)
{
	must_run(PROFILE " %s %s %s", GCC("profile/programs/reloads.c"),
		 GCC("profile/programs/reloads.c -shared -fPIC -DNAME=old"),
		 GCC("profile/programs/reloads.c -shared -fPIC -DNAME=new"));
	EXPECT_EQ(1, calls_of(dump("report"), "old"));
	EXPECT_EQ(1, calls_of(dump("report"), "new"));
}

TEST(the_api_and_packs)
{
	must_run(PROFILE " %s >visited; profk-dump pack -o pack",
		 GCC("profile/programs/controlled.c"));
	expect_tree("main 1", "main>work 1", "main>work>before 1", "main>work>span 1",
		    "main>work>span>after 1", "main>work>span>mark 1");
	EXPECT_STREQ(call_tree(""), call_tree("visited"));
	EXPECT_STREQ(call_tree(""), call_tree("pack"));
	expect_tree_of("early",
		       (const char *[]){ "main 1", "main>work 1", "main>work>before 1", NULL });
}

TEST(views_of_single_calls_are_refused)
{
	must_run(PROFILE " %s 1 10", WALKS);
	EXPECT_NE(NULL, strstr(run("profk-dump log").err, "mode=profile"));
	EXPECT_NE(NULL, strstr(run("profk-dump report --last 1ms").err, "mode=profile"));
	EXPECT_NE(0, run("profk-dump log").status);
}

TEST_HARNESS_MAIN
