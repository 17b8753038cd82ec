// SPDX-License-Identifier: GPL-2.0
/* Which recordings a command reads. */
#include <kselftest_harness.h>

#include "selftests/support/columns.h"
#include "selftests/support/craft.h"

#define SECOND 1000000000ULL

/* A process that lives from `start` to `end`, in seconds. */
static struct craft *process(uint32_t pid, uint64_t start, uint64_t end)
{
	struct craft *craft = craft_new();

	craft->header.pid = pid;
	craft->header.start_ticks = pid;
	craft->header.first_clock.realtime_ns += start * SECOND;
	craft->header.end_tsc = (end - start) * SECOND;
	SEGMENT(craft_buffer(craft, 1), "f@0 /f@10");
	return craft;
}

static void save(struct craft *craft)
{
	static int count;

	craft_save(craft, g_strdup_printf("profk.data/%d.profk", count++));
}

TEST(a_directory_a_file_and_a_pipe_read_alike)
{
	must_run("%s 50", compile("profk-cc gcc reader/programs/busy.c"));

	char *expected = must_run("profk-dump report");

	EXPECT_HAS(expected, " inner ");
	EXPECT_STREQ(expected, must_run("profk-dump report profk.data/*.profk"));
	EXPECT_STREQ(expected, must_run("profk-dump report - <profk.data/*.profk"));
	EXPECT_STREQ(expected, must_run("cat profk.data/*.profk | profk-dump report -"));
	EXPECT_STREQ(expected, must_run("profk-dump report <(cat profk.data/*.profk)"));
	EXPECT_STREQ(expected, must_run("profk-dump report profk.data/ profk.data/*.profk"));
	EXPECT_STREQ(expected, must_run("mv profk.data ./-j && profk-dump report -- -j"));
}

TEST(running_twice_does_not_double_a_report)
{
	char *program = compile("profk-cc gcc reader/programs/busy.c");

	must_run("%s 3 && %s 5", program, program);
	EXPECT_EQ(5, calls_of(dump("report"), "inner"));
	EXPECT_EQ(8, calls_of(dump("report --all"), "inner"));
	EXPECT_HAS(run("profk-dump report").err, "1 earlier run; --all");
	must_run("profk-record --append sh -c '%s 10; %s 20'", program, program);
	EXPECT_EQ(30, calls_of(dump("report"), "inner"));
}

TEST(a_killed_process_is_not_hidden_in_silence)
{
	struct craft *hung = process(1, 0, 1), *client = process(2, 10, 11);

	hung->header.end_kind = PROFK_END_NONE;
	craft_note(hung, PROFK_NOTE_COMMAND, "server", sizeof("server"));
	save(hung);
	save(client);
	EXPECT_HAS(run("profk-dump stacks").err, "pid 1 (server) began earlier");
}

TEST(the_output_never_replaces_an_input)
{
	craft_simple("f@0 /f@10");
	EXPECT_HAS(run("profk-dump report -o profk.data/a.profk").err, "would replace");
	EXPECT_EQ(1, calls_of(dump("report"), "f"));
}

TEST(overlapping_lifetimes_make_a_run)
{
	save(process(1, 0, 5));
	save(process(2, 10, 30));
	save(process(3, 11, 12));
	save(process(4, 20, 40));
	save(process(5, 35, 36));
	EXPECT_STREQ("2 3 4 5", columns(dump("info"), "pid"));
	EXPECT_STREQ("1", columns(dump("info --pid 1"), "pid"));
}

TEST(a_killed_parent_and_an_exec_stay_in_the_run)
{
	struct craft *parent = process(2, 10, 10), *child = process(3, 20, 20);

	save(process(1, 0, 5));
	parent->header.end_kind = PROFK_END_NONE;
	child->header.end_kind = PROFK_END_NONE;
	child->header.parent_pid = 2;
	save(parent);
	save(child);
	save(process(3, 30, 31));

	json_t *info = dump("info"), *ends = json_array();

	for (size_t i = 0; i < json_array_size(info); i++)
		json_array_append(ends, json_object_get(json_array_get(info, i), "end"));
	EXPECT_STREQ("2 3 3", columns(info, "pid"));
	EXPECT_STREQ("unknown exec exit", columns(ends, "kind"));
}

TEST(a_daemon_stays_in_the_run_of_a_parent_that_exited)
{
	struct craft *forked = process(2, 10, 11);

	save(process(1, 0, 5));
	forked->header.parent_pid = 1;
	forked->header.flags |= PROFK_FORKED;
	save(forked);
	EXPECT_STREQ("1 2", columns(dump("info"), "pid"));
}

/* Each rank ran a profk-record of its own. */
static void save_rank(struct craft *craft, const char *rank, uint32_t launcher)
{
	sprintf(craft->header.run, "%u", craft->header.pid);
	craft->header.parent_pid = launcher;
	craft_note(craft, PROFK_NOTE_RANK, rank, strlen(rank) + 1);
	save(craft);
}

TEST(ranks_make_one_run_by_lifetime_or_by_launcher)
{
	struct craft *killed = process(5, 30, 30);

	save_rank(process(1, 0, 5), "0", 90);
	save_rank(process(2, 10, 20), "0", 91);
	save_rank(process(3, 11, 12), "1", 92);
	EXPECT_STREQ("2 3", columns(dump("info"), "pid"));
	killed->header.end_kind = PROFK_END_NONE;
	save_rank(killed, "0", 93);
	save_rank(process(6, 40, 41), "1", 93);
	EXPECT_STREQ("5 6", columns(dump("info"), "pid"));
}

TEST(of_two_copies_the_fuller_is_read)
{
	struct craft *craft = process(1, 0, 5);

	craft->header.retired_events = 2;
	craft_save(craft, "a");
	craft_save(craft, "c");
	SEGMENT(craft_buffer(craft, 2), "f@20 /f@30", .tsc = 20, .segment = 1, .event_number = 2);
	craft->header.retired_events = 4;
	craft_save(craft, "b");
	EXPECT_EQ(2, calls_of(dump("report a b"), "f"));
	EXPECT_EQ(2, calls_of(dump("report b c"), "f"));
}

TEST(no_events_names_the_flags)
{
	struct outcome outcome = run("profk-record true; profk-dump report --format=json");

	EXPECT_EQ(0, outcome.status);
	EXPECT_STREQ("[]\n", outcome.out);
	EXPECT_HAS(outcome.err, "-finstrument-functions");
	craft_save(craft_new(), "silent/a.profk");
	EXPECT_HAS(run("profk-dump info silent").err, "-finstrument-functions");
	EXPECT_HAS(run("profk-dump stacks silent").err, "profk-cc");
	outcome = run("profk-dump log absent");
	EXPECT_EQ(1, outcome.status);
	EXPECT_HAS(outcome.err, "cannot open absent");
	EXPECT_HAS(outcome.err, "-finstrument-functions");
}

TEST(hosts_merge_through_their_clocks)
{
	struct craft *slow = craft_new(), *fast = craft_new();

	SEGMENT(craft_buffer(slow, 1), "a@0 /a@1000");
	strcpy(fast->header.host, "there");
	fast->header.tsc_hz *= 4;
	fast->header.first_clock.tsc = 7000000;
	fast->header.first_clock.realtime_ns += 200;
	SEGMENT(craft_buffer(fast, 1), "b@7000400 /b@7004000", .tsc = 7000400);
	craft_save(slow, "one/a.profk");
	craft_save(fast, "two/a.profk");
	EXPECT_STREQ("0:here:a 300:there:b 1000:here:a 1200:there:b",
		     columns(dump("log two one"), "time_ns host function"));
	EXPECT_STREQ("b:200",
		     columns(dump("report one two --since 1us -f b"), "function total_ns"));
}

TEST(a_thousand_recordings_within_256_open_files)
{
	for (int pid = 1; pid <= 1000; pid++) {
		struct craft *craft = process(pid, 0, 1);

		STACK(craft, "", 0, 2);
		save(craft);
	}
	EXPECT_HAS(must_run("ulimit -n 256; profk-dump report -j64 --format=csv"), ",1000,10000,");
	EXPECT_STREQ("2001\n", must_run("ulimit -n 256; profk-dump log | wc -l"));
	EXPECT_STREQ("1001\n", must_run("ulimit -n 256; profk-dump info --format=csv | wc -l"));
	EXPECT_HAS(must_run("ulimit -n 256; profk-dump stacks"), "1000 threads have this stack");
	must_run("ulimit -n 256; profk-dump flamegraph -o page && profk-dump pack -o run.pack && "
		 "profk-dump export --format=perfetto -o trace profk.data/*");
	EXPECT_HAS(must_run("ulimit -n 256; profk-dump report run.pack --format=csv"),
		   ",1000,10000,");
}

TEST_HARNESS_MAIN
