// SPDX-License-Identifier: GPL-2.0
/* The flame graph in Chromium. viewers/flamegraph.js has the steps of each check. */
#include <kselftest_harness.h>

#include "scenes.h"

#define EXPECT_SHOWS(page, words) EXPECT_NE(NULL, strstr(text_of(page, "text"), words))

FIXTURE(page){};

FIXTURE_SETUP(page)
{
	install_scenes();
}

FIXTURE_TEARDOWN(page)
{
}

static json_t *open_page(const char *command, const char *arguments, const char *check)
{
	run("%s", command);
	must_run("profk-dump flamegraph -o page.html %s", arguments);
	return ask_viewer("flamegraph", g_strconcat("page.html ", check, NULL));
}

#define CHECK(name)                                                                          \
	TEST_F(page, name)                                                                   \
	{                                                                                    \
		EXPECT_SHOWS(open_page("./scenes even", "", #name), "exited with status 0"); \
	}
CHECK(zoom)
CHECK(search)
CHECK(keyboard)
CHECK(dark)

TEST_F(page, shows_the_end_and_each_last_stack)
{
	json_t *page = open_page(SMALL_RING "./scenes killed 50000", "--lines", "stack");
	char *stacks = json_dumps(json_object_get(page, "stacks"), 0);

	EXPECT_SHOWS(page, "killed or crashed");
	EXPECT_SHOWS(page, "the ring wrapped");
	EXPECT_SHOWS(page, "programs/scenes.c:");
	EXPECT_TRUE(g_regex_match_simple("die_here[^\"]*killed[^\"]*main", stacks, 0, 0));
	EXPECT_TRUE(g_regex_match_simple("blocked thread[^\"]*block", stacks, 0, 0));
}

TEST_F(page, labels_ranks_and_groups_their_stacks)
{
	json_t *page = open_page("profk-record -- sh -c 'for rank in 0 1 2; do "
				 "OMPI_COMM_WORLD_RANK=$rank ./scenes killed 1; done'",
				 "--by pid", "stack");

	EXPECT_SHOWS(page, "3 processes");
	EXPECT_SHOWS(page, "3 threads, in ranks 0-2");
	EXPECT_NE(NULL, strstr(json_dumps(json_object_get(page, "rows"), 0), "killed 1 (rank 1, "));
}

TEST_F(page, shows_markup_as_text)
{
	json_t *page = open_page("./scenes hostile '</title><img src=y>'", "", "");

	EXPECT_SHOWS(page, "scenes hostile </title><img src=y>");
	EXPECT_SHOWS(page, "</script><img src=x onerror=window.injected=1>");
}

TEST_F(page, marks_muted_functions)
{
	json_t *page = open_page(MUTING, "--function tiny", "muted");

	EXPECT_SHOWS(page, "tiny (muted)");
	EXPECT_SHOWS(page, "at least ");
}

TEST_F(page, says_when_it_is_empty)
{
	EXPECT_SHOWS(open_page("profk-record -- true", "", ""), "No calls were recorded");
}

TEST_F(page, keeps_the_widest_of_too_many_paths)
{
	json_t *page = open_page("./scenes bushy 19", "", "big");

	EXPECT_SHOWS(page, "narrower ones left out");
	EXPECT_EQ(number_of(row_where(dump("report"), "function", "main"), "total_ns"),
		  number_of(row_where(json_object_get(page, "rows"), "function", "main"),
			    "total_ns"));
}

TEST_F(page, scrolls_to_a_deep_match)
{
	EXPECT_SHOWS(open_page("./scenes deep 5000", "", "big"), "(deeper calls)");
}

TEST_HARNESS_MAIN
