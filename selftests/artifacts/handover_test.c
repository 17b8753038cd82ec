// SPDX-License-Identifier: GPL-2.0
/* The recipes of Documentation/artifacts.md, with the real tools. */
#include <linux/perf_event.h>

#include "fixtures.h"

#define PERF_RECORD_USER_ATTRIBUTES 64 /* perf's own PERF_RECORD_HEADER_ATTR */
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

/* Writes what perf would record, in its form for pipes, of one sample at this offset in a file. */
static void write_one_sample(const char *mapped_path, uint64_t offset)
{
	const uint64_t base = 0x7f0000000000;
	struct {
		char magic[8];
		uint64_t header_size;
		struct perf_event_header attributes_head;
		char attributes[PERF_ATTR_SIZE_VER7];
		uint64_t id;
		struct perf_event_header mapping_head;
		uint32_t pid, tid;
		uint64_t start, size, file_offset;
		char path[1024];
		struct perf_event_header sample_head;
		uint64_t address;
		uint32_t sample_pid, sample_tid;
	} data = {
		"PERFILE2",
		16,
		{ PERF_RECORD_USER_ATTRIBUTES, 0, 16 + sizeof(data.attributes) },
		"",
		1,
		{ PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, 40 + sizeof(data.path) },
		9,
		9,
		base,
		1 << 20,
		0,
		"",
		{ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 24 },
		base + offset,
		9,
		9,
	};
	const struct perf_event_attr attributes = { .type = PERF_TYPE_SOFTWARE,
						    .size = sizeof(data.attributes),
						    .sample_period = 1,
						    .sample_type =
							    PERF_SAMPLE_IP | PERF_SAMPLE_TID };

	memcpy(data.attributes, &attributes, sizeof(data.attributes));
	g_strlcpy(data.path, mapped_path, sizeof(data.path));
	g_file_set_contents("one.data", (char *)&data, sizeof(data), NULL);
}

/* This much of the recipe can be tried even where perf may not record. */
TEST(perf_report_of_a_given_sample)
{
	kernel("a.so", "vanished", "");

	const long offset = number_from("echo $((0x$(nm a.so | awk '/ vanished/ { print $1 }')))");

	must_run("profk-record -- %s unlinked=a.so call=1 && profk-dump artifacts --extract out",
		 host());
	write_one_sample(here("a.so (deleted)"), offset + 1);
	EXPECT_EQ(NULL, strstr(must_run("perf report --stdio -i - <one.data"), "vanished"));
	EXPECT_HAS(must_run("perf report --stdio -i - --symfs out/root <one.data"), "vanished");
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
