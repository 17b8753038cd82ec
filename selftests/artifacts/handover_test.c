// SPDX-License-Identifier: GPL-2.0
/* The recipes of Documentation/artifacts.md, with the real tools. */
#include "fixtures.h"

#define PERF_RECORD "perf record -q -e cpu-clock:u -N -o perf.data"

TEST(extracted_files_have_their_own_names_and_bytes)
{
	char *first = kernel("first.so", "first", "");
	char *second = kernel("second.so", "second_step", "");

	must_run("profk-record -- %s 'sh=mv first.so t.so' load=./t.so close "
		 "'sh=mv second.so t.so' load=./t.so rm=t.so",
		 host());

	json_t *rows = dump("artifacts --extract out");

	ASSERT_EQ(3, json_array_size(rows));
	EXPECT_TRUE(same_bytes(first, text_of(json_array_get(rows, 1), "preserved_path")));
	EXPECT_TRUE(same_bytes(second, text_of(json_array_get(rows, 2), "preserved_path")));
	EXPECT_TRUE(same_bytes(second, "out/lib/t.so"));
	EXPECT_EQ(3, json_array_size(dump("artifacts --extract out")));
}

TEST(a_recorded_path_cannot_lead_out_of_the_target)
{
	kernel("a.so", "step", "");
	must_run(
		"mkdir -p x/y outside out/root && profk-record -- %s load=/../../..$PWD/x/y/../../a.so "
		"rm=a.so && profk-dump artifacts --extract x/y/out",
		host());
	EXPECT_STREQ("", must_run("find . -name a.so -not -path './x/y/out/*'"));

	must_run("ln -s $PWD/outside out/lib");
	EXPECT_EQ(1, run("profk-dump artifacts --extract out").status);
	EXPECT_STREQ("", must_run("ls -A outside"));
}

TEST(addr2line)
{
	kernel("a.so", "vanished", HOOKS " -g");
	must_run("profk-record -- %s unlinked=a.so call=1 && profk-dump artifacts --extract out",
		 host());

	char *lines = must_run("addr2line -f -e out/lib/a.so "
			       "$(nm %s | awk '/ vanished/ { print $1 }')",
			       copy_of(here("a.so")));

	EXPECT_HAS(lines, "vanished\n" SOURCE_ROOT "/selftests/" PROGRAMS "kernel.c:10");
}

TEST(gdb_with_a_core_file)
{
	const char *backtrace =
		"gdb -nx -batch -iex 'set solib-search-path out/lib' -ex bt %s core";

	kernel("a.so", "step", "-g -DDIE_AT_ONCE");
	/* gdb writes the core, since the system may send its own anywhere. */
	must_run("gdb -nx -batch -ex 'set exec-wrapper profk-record --' -ex run -ex 'gcore core' "
		 "--args %s load=$PWD/a.so && rm a.so",
		 host());
	EXPECT_EQ(NULL, strstr(run(backtrace, host()).out, "die_at_once"));
	must_run("profk-dump artifacts --extract out");

	char *frames = must_run(backtrace, host());

	EXPECT_HAS(frames, "die_at_once () at");
}

TEST(perf_report)
{
	kernel("a.so", "from_a_file", "-g");
	kernel("b.so", "from_memory", "-g");
	kernel("c.so", "from_a_descriptor", "-g");

	struct outcome probe = run(PERF_RECORD " true");

	if (probe.status)
		SKIP(return, "perf may not record here: %s", probe.err);
	must_run(PERF_RECORD " --buildid-mmap -- profk-record -- %s load=./a.so call=30000000 "
			     "memfd=b.so call=30000000 && mv perf.data by-id.data",
		 host());
	must_run(PERF_RECORD " -- profk-record --append -- %s unlinked=c.so call=30000000 "
			     "memfd=b.so call=30000000 load=./a.so call=30000000 && rm ?.so",
		 host());
	EXPECT_EQ(NULL, strstr(must_run("perf --buildid-dir out report --stdio"), "from_a_"));
	must_run("profk-dump artifacts --all --extract out");

	char *by_path = must_run("perf report --stdio --symfs out/root");
	char *by_id = must_run("perf --buildid-dir out report --stdio -i by-id.data");

	EXPECT_HAS(by_path, "from_a_file");
	EXPECT_HAS(by_path, "from_memory");
	EXPECT_HAS(by_path, "from_a_descriptor");
	EXPECT_HAS(by_id, "from_a_file");
	EXPECT_HAS(by_id, "from_memory");
}

TEST_HARNESS_MAIN
