// SPDX-License-Identifier: GPL-2.0
/* Reading a process that still runs. */
#include <kselftest_harness.h>

#include "selftests/support/columns.h"
#include "selftests/support/craft.h"

static pid_t start_busy(const char *options, const char *arguments)
{
	pid_t pid = start("env PROFK_OPTIONS=%s %s %s", options,
			  compile("profk-cc gcc reader/programs/busy.c"), arguments);

	wait_for_file("ready");
	return pid;
}

static const char *end_kind(void)
{
	return text_of(json_object_get(json_array_get(dump("info"), 0), "end"), "kind");
}

TEST(a_blocked_process_and_then_its_zombie)
{
	pid_t pid = start_busy("mode=ring", "100 block");
	siginfo_t info;

	EXPECT_STREQ("running", end_kind());
	EXPECT_STREQ("stay main", frames_of(json_array_get(dump("stacks"), 0)));
	EXPECT_STREQ("402:0", columns(dump("info"), "events overwritten"));
	EXPECT_STREQ("entry:stay", columns(dump("log --last 1"), "event function"));

	long long before = number_of(row_where(dump("report"), "function", "stay"), "total_ns");

	EXPECT_GT(number_of(row_where(dump("report"), "function", "stay"), "total_ns"), before);
	kill(pid, SIGKILL);
	waitid(P_PID, pid, &info, WEXITED | WNOWAIT);
	EXPECT_STREQ("unknown", end_kind());
	EXPECT_EQ(128 + SIGKILL, reap(pid));
}

TEST(a_growing_stream_has_no_gap)
{
	pid_t pid = start_busy("mode=stream:buffer_size=16k", "1 spin");
	long long previous = 0;

	for (int i = 0; i < 10; i++) {
		struct outcome outcome = run("profk-dump report --tree --format=json");
		json_t *tree = json_loads(outcome.out, 0, NULL);
		long long inner = calls_of(tree, "inner");

		EXPECT_STREQ("", outcome.err);
		EXPECT_GE(inner, previous);
		EXPECT_LE((unsigned long long)(calls_of(tree, "outer") - inner), 1);
		EXPECT_TRUE(g_str_has_prefix(columns(tree, "depth function calls"), "0:main:1 "));
		previous = inner;
	}
	kill(pid, SIGKILL);
	reap(pid);
	EXPECT_GE(calls_of(dump("report"), "inner"), previous);
}

TEST(a_spinning_ring_keeps_main_at_the_root)
{
	pid_t pid = start_busy("buffer_size=4k:buffer_max=8", "5000 spin");

	for (int i = 0; i < 20; i++) {
		struct outcome outcome = run("profk-dump report --tree --depth 1 --format=json");

		EXPECT_STREQ("main", columns(json_loads(outcome.out, 0, NULL), "function"));
		EXPECT_EQ(NULL, strstr(outcome.err, "damaged"));
		EXPECT_TRUE(g_str_has_suffix(frames_of(json_array_get(dump("stacks"), 0)),
					     "stay main"));
	}
	kill(pid, SIGKILL);
	reap(pid);
}

TEST(in_another_pid_namespace_the_lock_decides)
{
	struct craft *craft = craft_new();

	strcpy(craft->header.boot_id, g_strchomp(must_run("cat /proc/sys/kernel/random/boot_id")));
	craft->header.end_kind = PROFK_END_NONE;
	craft->header.pid_namespace = 1;
	craft->header.start_ticks = 1;
	craft_save(craft, "profk.data/a.profk");
	EXPECT_STREQ("unknown", end_kind());
	EXPECT_HAS(must_run("flock -s profk.data/a.profk profk-dump info"), " running\n");
}

TEST_HARNESS_MAIN
