// SPDX-License-Identifier: GPL-2.0
/* Every format, for every kind of recording, must show in its viewer what the report shows. */
#include <kselftest_harness.h>

#include "scenes.h"

FIXTURE(scene)
{
	json_t *report;
};

FIXTURE_VARIANT(scene)
{
	const char *command;
	const char *selection;
	const char *function; /* one that the report must have; NULL if it must be empty */
	int reopened; /* how often a function may be open with no entry to count */
};

#define SCENE(name, ...)                 \
	FIXTURE_VARIANT_ADD(scene, name) \
	{                                \
		__VA_ARGS__              \
	}
SCENE(clean, "./scenes clean 100", "", "recurse", 0);
SCENE(killed, "./scenes killed 100", "", "die_here", 0);
SCENE(wrapped, SMALL_RING "./scenes killed 50000", "", "block", 50);
SCENE(threaded, "./scenes threaded 140", "", "work", 0);
SCENE(processes, "profk-record -- ./scenes family", "", "family", 2);
SCENE(hostile, "./scenes hostile '</title>\"'", "", "say \"hi\"; back\\slash", 0);
SCENE(selected, "./scenes threaded 3", "--function branch --thread worker", "leaf", 0);
SCENE(empty, "./scenes clean 1", "--function absent", NULL, 0);

FIXTURE_SETUP(scene)
{
	record(variant->command);
	self->report = dump("report %s", variant->selection);
	if (variant->function)
		row_where(self->report, "function", variant->function);
	else
		ASSERT_EQ(0, json_array_size(self->report));
}

FIXTURE_TEARDOWN(scene)
{
}

static void compare_field(const json_t *row, const json_t *shown, const char *field,
			  const char *shown_field, long long excess)
{
	long long difference = number_of(shown, shown_field) - number_of(row, field);

	if (difference < 0 || difference > excess)
		fail_test("%s differs: the report has %s, the viewer %s", field, json_dumps(row, 0),
			  json_dumps(shown, 0));
}

/* `count` is the viewer's field for calls, or NULL if the format has none. */
static void compare(const json_t *report, const json_t *viewed, const char *count, int reopened)
{
	json_t *rows = json_object_get(viewed, "rows"), *row;
	size_t i;

	json_array_foreach(rows, i, row)
		row_where(report, "function", text_of(row, "function"));
	json_array_foreach(report, i, row) {
		if (!number_of(row, "total_ns"))
			continue;

		json_t *shown = row_where(rows, "function", text_of(row, "function"));

		compare_field(row, shown, "total_ns", "total_ns", 0);
		compare_field(row, shown, "self_ns", "self_ns", 0);
		if (count)
			compare_field(row, shown, "calls", count, reopened);
	}
}

TEST_F(scene, perfetto)
{
	compare(self->report, view("perfetto", "perfetto", variant->selection), "calls", 0);
}

TEST_F(scene, chrome)
{
	compare(self->report, view("chrome", "chrome", variant->selection), "calls", 0);
	/* speedscope opens no file that is without calls. */
	if (variant->function)
		compare(self->report, ask_viewer("speedscope", "out.chrome"), "slices",
			variant->reopened);
}

TEST_F(scene, xray)
{
	compare(self->report, view("xray", "xray", variant->selection), "slices",
		variant->reopened);
}

TEST_F(scene, pprof)
{
	compare(self->report, view("pprof", "pprof", variant->selection), "calls", 0);
}

TEST_F(scene, folded)
{
	if (variant->function)
		compare(self->report, view("speedscope", "folded", variant->selection), NULL, 0);
	else
		EXPECT_STREQ("",
			     must_run("profk-dump export --format=folded %s", variant->selection));
}

TEST_F(scene, flamegraph)
{
	must_run("profk-dump flamegraph -o page.html %s", variant->selection);
	compare(self->report, ask_viewer("flamegraph", "page.html"), "calls", 0);
}

TEST_HARNESS_MAIN
