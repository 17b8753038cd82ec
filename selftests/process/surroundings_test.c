// SPDX-License-Identifier: GPL-2.0
/* Recording goes on when the program changes its descriptors, directory, identity or threads. */
#include <kselftest_harness.h>

#include "selftests/support/recorded.h"

#define BUILD "profk-cc gcc -O2 -D_GNU_SOURCE -pthread -I.. process/programs/surroundings.c"
#define PROGRAM compile(BUILD)
#define STREAM "PROFK_OPTIONS=mode=stream:buffer_size=16k"

static long recorded_bytes(void)
{
	return strtol(must_run("cat profk.data/*.profk | wc -c"), NULL, 10);
}

TEST(all_descriptors_are_closed)
{
	EXPECT_STREQ("", must_run(STREAM " %s close_all 2>&1", PROGRAM));
	expect_tree("leaf 100000");
}

TEST(descriptor_numbers_are_reused)
{
	EXPECT_STREQ("", must_run("ulimit -n 1024; " STREAM " %s reuse_numbers 2>&1", PROGRAM));
	expect_tree("leaf 100000");
}

TEST(few_descriptors_are_allowed)
{
	EXPECT_STREQ("done\n", must_run("ulimit -n 8; " STREAM " %s plain 2>&1", PROGRAM));
	expect_tree("leaf 100000");
}

TEST(a_warning_never_lands_in_the_programs_file)
{
	must_run(STREAM ":max_size=256k %s reuse_stderr", PROGRAM);
	EXPECT_LT(0, number_of(only_process(), "overwritten"));
	EXPECT_STREQ("", must_run("cat own"));
}

TEST(a_warning_into_a_closed_pipe_does_not_kill)
{
	must_run("exec 3> >(true); wait $!; PROFK_OPTIONS=mood=ring %s plain 2>&3", PROGRAM);
	expect_tree("leaf 100000");
}

TEST(the_directory_is_resolved_once)
{
	must_run("%s change_directory", PROGRAM);
	EXPECT_STREQ("", must_run("ls -A elsewhere"));
	expect_tree("leaf 100000");
}

TEST(chroot_and_setuid)
{
	if (geteuid())
		SKIP(return, "needs root");
	EXPECT_STREQ("", must_run(STREAM " %s drop_privileges 2>&1", PROGRAM));
	expect_tree("leaf 100000");
}

TEST(many_processes_with_pid_1)
{
	must_run("for i in 1 2 3 4 5; do unshare -rpf %s plain & done; wait", PROGRAM);
	EXPECT_EQ(5, json_array_size(dump("info --all")));
	expect_tree_of("--all", (const char *[]){ "leaf 500000", NULL });
}

TEST(no_helper_thread)
{
	must_run(STREAM " %s stay_single_threaded", PROGRAM);
	expect_tree("leaf 100000");
}

/* clang-format off */
FIXTURE(slow) {};
FIXTURE_SETUP(slow) {}
FIXTURE_TEARDOWN(slow) {}
/* clang-format on */

TEST_F(slow, short_threads_take_bounded_space)
{
	const long threads = 10 * scaled(10000);

	must_run("THREADS=%ld PROFK_OPTIONS=buffer_size=16k:buffer_max=8 %s many_threads", threads,
		 PROGRAM);

	json_t *process = only_process();

	EXPECT_GT(512 << 10, recorded_bytes());
	EXPECT_EQ(4 * threads, number_of(process, "events") + number_of(process, "overwritten"));
	EXPECT_EQ(0, number_of(process, "lost"));
}

TEST(short_threads_are_all_counted)
{
	must_run("THREADS=1000 %s many_threads", PROGRAM);
	expect_tree("short_thread 1000", "short_thread>leaf 1000");
}

TEST(threads_are_named_as_at_the_end)
{
	ASSERT_EQ(128 + SIGKILL, run("%s name_threads", PROGRAM).status);
	EXPECT_STREQ("blocked", frames_of(row_where(dump("stacks"), "name", "by itself")));
	EXPECT_STREQ("blocked", frames_of(row_where(dump("stacks"), "name", "by another")));
}

TEST(a_process_without_events_leaves_nothing)
{
	must_run("%s", PROGRAM);
	EXPECT_STREQ("", must_run("find . -name '*.profk'"));
}

TEST(a_short_process_takes_under_a_mebibyte)
{
	must_run("THREADS=10 taskset -c 0 %s many_threads", PROGRAM);
	EXPECT_GT(1 << 20, recorded_bytes());
}

TEST(the_environment_overrides_the_programs_defaults)
{
	const char *program = compile(BUILD " -DDEFAULT_OPTIONS='\"mode=stream:output=own\"'");

	must_run("%s plain", program);
	EXPECT_STREQ("stream", text_of(json_array_get(dump("info own"), 0), "mode"));
	must_run("PROFK_OPTIONS=output=profk.data %s plain", program);
	EXPECT_STREQ("stream", text_of(only_process(), "mode"));
}

TEST(a_bad_option_warns_once_and_the_rest_apply)
{
	struct outcome outcome =
		run("PROFK_OPTIONS=bufer_size=4k:mode=stream %s change_directory", PROGRAM);

	EXPECT_EQ(0, outcome.status);
	EXPECT_NE(NULL, strstr(outcome.err, "buffer_size"));
	EXPECT_EQ(strchr(outcome.err, '\n'), strrchr(outcome.err, '\n'));
	EXPECT_STREQ("stream", text_of(json_array_get(dump("info"), 0), "mode"));
}

TEST(a_setuid_program_ignores_the_environment)
{
	if (geteuid())
		SKIP(return, "needs root");
	must_run(
		"install -o nobody -m 4755 %s setuid; chmod 777 .; PROFK_OPTIONS=output=chosen ./setuid plain",
		compile(BUILD " -static"));
	EXPECT_NE(0, access("chosen", F_OK));
}

TEST_HARNESS_MAIN
