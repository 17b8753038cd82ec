// SPDX-License-Identifier: GPL-2.0
/*
 * profk_on_kill() and the kill() wrapper. These hold with either backend, and run again in the
 * guests. Only a wait that is cut well short of LONG passes.
 */
#include <glib.h>
#include <kselftest_harness.h>

#include "selftests/support/recorded.h"

#define LISTENER BUILD_ROOT "/selftests/kill/listener"
#define KILLED (128 + SIGKILL)
#define LONG "25s"

static pid_t start_target(const char *scenario)
{
	const pid_t pid = start(LISTENER " %s", scenario);

	wait_for_file("ready");
	return pid;
}

/* Returns how many milliseconds the sender took. */
static long send_signal(const char *delay, pid_t pid, int signal)
{
	const gint64 began_us = g_get_monotonic_time();
	const char *answer =
		must_run("PROFK_OPTIONS=kill_delay=%s " LISTENER " send %d %d", delay, pid, signal);

	if (strcmp(answer, "0 EDOM"))
		fail_test("kill() gave %s", answer);
	return (g_get_monotonic_time() - began_us) / 1000;
}

static void expect_callbacks(pid_t pid)
{
	const gint64 began_us = g_get_monotonic_time();
	const int status = reap(pid);
	const char *said = must_run("cat callbacks");

	if (status != KILLED || strcmp(said, "one two") || g_get_monotonic_time() - began_us > 20e6)
		fail_test("status %d, and the callbacks said '%s'", status, said);
}

TEST(callbacks_run_in_order_and_cut_the_wait_short)
{
	const pid_t pid = start_target("with_callbacks");

	EXPECT_LT(send_signal(LONG, pid, SIGKILL), 20000);
	expect_callbacks(pid);

	json_t *end = json_object_get(only_process(), "end"), *report = dump("report");

	EXPECT_EQ(SIGKILL, number_of(end, "signal"));
	EXPECT_STREQ("listener", text_of(json_object_get(end, "sender"), "name"));
	EXPECT_EQ(1, calls_of(report, "work_for_ever"));
	EXPECT_EQ(0, calls_of(report, "after_the_kill"));
}

TEST(a_launcher_needs_no_rebuilding)
{
	const pid_t pid = start_target("with_callbacks");

	must_run("profk-record -o other --kill-delay " LONG " -- bash -c 'kill -9 %d'", pid);
	expect_callbacks(pid);
}

TEST(a_static_sender_and_target)
{
	const pid_t pid = start(LISTENER "-static with_callbacks");

	wait_for_file("ready");
	must_run("PROFK_OPTIONS=kill_delay=" LONG " " LISTENER "-static send %d 9", pid);
	expect_callbacks(pid);
}

TEST(callbacks_outlast_a_restart)
{
	const pid_t pid = start_target("restarted");

	send_signal(LONG, pid, SIGKILL);
	expect_callbacks(pid);
}

TEST(callbacks_outlast_closed_descriptors_and_a_stop)
{
	const pid_t pid = start(LISTENER " without_descriptors");

	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	kill(pid, SIGCONT);
	wait_for_file("ready");
	send_signal(LONG, pid, SIGKILL);
	expect_callbacks(pid);
}

TEST(a_child_inherits_them_and_its_parent_is_left_alone)
{
	const pid_t parent = start_target("forked");

	send_signal(LONG, (pid_t)strtol(must_run("cat pid"), NULL, 10), SIGKILL);
	EXPECT_EQ(SIGKILL, reap(parent));
	EXPECT_STREQ("one two", must_run("cat callbacks"));
}

TEST(callbacks_that_hang_get_the_whole_delay)
{
	const pid_t pid = start_target("slow");
	const gint64 began_us = g_get_monotonic_time();

	send_signal("500ms", pid, SIGKILL);
	EXPECT_EQ(KILLED, reap(pid));
	EXPECT_GE(g_get_monotonic_time() - began_us, 500000);
}

TEST(a_second_kill_is_immediate)
{
	const pid_t pid = start_target("slow");
	const pid_t first = start(
		"env PROFK_OPTIONS=kill_delay=" LONG " " LISTENER " send %d 9 >/dev/null", pid);

	wait_for_file("callbacks");
	usleep(110000);
	EXPECT_LT(send_signal(LONG, pid, SIGKILL), 20000);
	EXPECT_EQ(KILLED, reap(pid));
	EXPECT_EQ(0, reap(first));
}

TEST(a_recording_without_callbacks_needs_no_wait)
{
	const pid_t pid = start_target("without_callbacks");

	EXPECT_LT(send_signal(LONG, pid, SIGKILL), 20000);
	EXPECT_EQ(KILLED, reap(pid));
}

TEST(any_other_process_gets_the_whole_delay)
{
	const pid_t pid = start("sleep 1000");

	EXPECT_GE(send_signal("700ms", pid, SIGKILL), 700);
	EXPECT_EQ(KILLED, reap(pid));
}

TEST(all_else_passes_untouched)
{
	const pid_t terminated = start_target("with_callbacks");

	send_signal(LONG, terminated, 0);
	send_signal(LONG, terminated, SIGTERM);
	EXPECT_EQ(128 + SIGTERM, reap(terminated));
	must_run("rm ready");

	const pid_t leader = start("setsid " LISTENER " with_callbacks");

	wait_for_file("ready");
	send_signal(LONG, -leader, SIGKILL);
	EXPECT_EQ(KILLED, reap(leader));
	must_run("rm ready");

	const pid_t undelayed = start_target("with_callbacks");

	send_signal("0", undelayed, SIGKILL);
	EXPECT_EQ(KILLED, reap(undelayed));
	EXPECT_NE(0, access("callbacks", F_OK));

	setenv("PROFK_OPTIONS", "kill_delay=1000s", 1);
	EXPECT_EQ(KILLED, run(LISTENER " send 0 9").status);
	EXPECT_STREQ("-1 ESRCH", must_run(LISTENER " send %d 9", INT_MAX));
}

TEST(there_is_room_for_64_callbacks)
{
	EXPECT_EQ(0, run(LISTENER " too_many").status);
}

TEST(the_listener_does_not_hang_setgid)
{
	must_run(LISTENER " drops_privileges_in_a_child");
}

TEST(nothing_replaces_the_recording_while_a_kill_waits)
{
	const pid_t pid = start_target("meddles_in_the_wait");

	send_signal(LONG, pid, SIGKILL);
	expect_callbacks(pid);
	EXPECT_EQ(1, calls_of(dump("report"), "work_for_ever"));
}

TEST(a_deeply_bound_plugin_reaches_libc)
{
	const char *library = compile("profk-cc gcc -shared -fPIC -DLIBRARY kill/programs/deep.c");

	must_run("cp %s plugin.so && %s ./plugin.so", library,
		 compile("gcc -D_GNU_SOURCE kill/programs/deep.c %s", library));
}

TEST_HARNESS_MAIN
