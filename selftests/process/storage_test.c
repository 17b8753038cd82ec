// SPDX-License-Identifier: GPL-2.0
/* Limits, full disks and other users' directories cost events at most, and say so once. */
#include <kselftest_harness.h>
#include <sched.h>

#include "selftests/support/recorded.h"

#define PROGRAM \
	compile("profk-cc gcc -O2 -D_GNU_SOURCE -pthread -I.. process/programs/surroundings.c")
#define EVENTS 200000

static void expect_one_warning(struct outcome outcome, const char *words)
{
	if (outcome.status || strcmp(outcome.out, "done\n") != 0)
		fail_test("the program did not run on: status %d\n%s", outcome.status, outcome.err);
	if (strncmp(outcome.err, "profk: ", 7) != 0 || !strstr(outcome.err, words) ||
	    strchr(outcome.err, '\n') != strrchr(outcome.err, '\n'))
		fail_test("expected one warning with \"%s\", but got:\n%s", words, outcome.err);
}

static json_t *accounted_process(void)
{
	json_t *process = only_process();

	if (number_of(process, "events") + number_of(process, "overwritten") +
			    number_of(process, "lost") !=
		    EVENTS ||
	    json_array_size(json_object_get(process, "damage")))
		fail_test("not all events are accounted for: %s", json_dumps(process, 0));
	return process;
}

/* Runs the program on a private disk of that size, and brings its recordings back. */
static struct outcome run_on_disk(const char *size, const char *options)
{
	return run("mkdir disk profk.data; unshare -rm sh -ec '"
		   "mount -t tmpfs -o size=%s none disk; "
		   "PROFK_OPTIONS=output=disk:backend=file:preserve=none:%s %s plain; "
		   "find disk -name \"*.profk\" -exec cp {} profk.data \\;'",
		   size, options, PROGRAM);
}

TEST(a_ring_counts_what_it_overwrote)
{
	EXPECT_STREQ("", run("PROFK_OPTIONS=buffer_size=4k:buffer_max=10 %s plain", PROGRAM).err);

	json_t *process = accounted_process();

	EXPECT_GT(10 * 512, number_of(process, "events"));
	EXPECT_LT(5 * 512, number_of(process, "events"));
	EXPECT_EQ(0, number_of(process, "lost"));
}

TEST(a_stream_goes_on_as_a_ring_at_max_size)
{
	expect_one_warning(run("PROFK_OPTIONS=mode=stream:max_size=1M %s plain", PROGRAM),
			   "max_size");
	EXPECT_LT(EVENTS / 2, number_of(accounted_process(), "events"));
	EXPECT_GE(1 << 20, strtol(must_run("cat profk.data/*.profk | wc -c"), NULL, 10));
}

TEST(a_small_max_size_is_no_damage)
{
	must_run("PROFK_OPTIONS=max_size=512k %s plain", PROGRAM);
	EXPECT_LT(0, number_of(accounted_process(), "overwritten"));
	must_run("rm -r profk.data; PROFK_OPTIONS=mode=stream:max_size=512k %s plain", PROGRAM);
	accounted_process();
	EXPECT_NE(NULL, strstr(must_run("profk-dump info"), "those of its beginning and"));
}

TEST(the_first_buffer_is_not_billed_to_the_first_call)
{
	/* On another CPU it would need another buffer. */
	must_run("PROFK_OPTIONS=buffer_size=64m:buffer_max=4:preserve=none taskset -c %d %s",
		 sched_getcpu(), compile("profk-cc gcc commands/programs/steps.c"));
	EXPECT_LT(2 * number_of(row_where(dump("report"), "function", "main"), "total_ns"),
		  number_of(only_process(), "duration_ns"));
}

TEST(a_stream_under_a_file_size_limit)
{
	expect_one_warning(run("ulimit -f 256; PROFK_OPTIONS=mode=stream %s plain", PROGRAM),
			   "ulimit -f");
	EXPECT_LT(EVENTS / 20, number_of(accounted_process(), "events"));
}

TEST(no_file_may_be_written_at_all)
{
	expect_one_warning(
		run("ulimit -f 0; PROFK_OPTIONS=preserve=none:backend=file %s plain", PROGRAM),
		"ulimit -f");
	EXPECT_STREQ("", must_run("find . -name '*.profk'"));
}

TEST(little_address_space)
{
	EXPECT_STREQ("", run("ulimit -v 20000; %s plain", PROGRAM).err);
	EXPECT_EQ(0, number_of(accounted_process(), "lost"));
}

TEST(a_stream_fills_the_disk)
{
	expect_one_warning(run_on_disk("1m", "mode=stream:buffer_size=16k"), "No space");
	EXPECT_LT(EVENTS / 2, number_of(accounted_process(), "events"));
}

TEST(a_ring_fills_the_disk)
{
	expect_one_warning(run_on_disk("1m", "mode=ring"), "No space");
	EXPECT_EQ(0, number_of(accounted_process(), "lost"));
}

TEST(no_room_for_a_buffer)
{
	expect_one_warning(run_on_disk("32k", "buffer_size=64k"), "No space");
	EXPECT_EQ(EVENTS, number_of(accounted_process(), "lost"));
}

TEST(no_room_for_a_thread)
{
	expect_one_warning(run_on_disk("4k", "mode=ring"), "No space");
	EXPECT_EQ(EVENTS, number_of(accounted_process(), "lost"));
}

TEST(a_read_only_disk)
{
	expect_one_warning(run_on_disk("1m,ro", "mode=ring"), "Read-only");
}

TEST(recordings_are_private)
{
	must_run("umask 0; %s plain", PROGRAM);
	EXPECT_STREQ("600\n", must_run("stat -c %%a profk.data/*.profk"));
}

TEST(missing_parents_are_made)
{
	must_run("PROFK_OPTIONS=output=a/b/c/ %s plain", PROGRAM);
	EXPECT_EQ(EVENTS / 2, calls_of(dump("report a/b/c"), "leaf"));
}

TEST(ones_own_link_is_followed)
{
	must_run("mkdir target; ln -s target profk.data; %s plain", PROGRAM);
	EXPECT_EQ(EVENTS / 2, calls_of(dump("report target"), "leaf"));
}

TEST(another_users_link_is_not)
{
	if (geteuid())
		SKIP(return, "needs root");
	must_run("mkdir target; ln -s target profk.data; chown -h nobody profk.data");
	expect_one_warning(run("PROFK_OPTIONS=backend=file %s plain", PROGRAM), "profk.data");
	EXPECT_STREQ("", must_run("ls -A target"));
}

TEST_HARNESS_MAIN
