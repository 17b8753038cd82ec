// SPDX-License-Identifier: GPL-2.0
/* Builds examples/ and profk.h as a user would, against an installation, and runs them. */
#include <glib.h>
#include <kselftest_harness.h>

#include "selftests/support/recorded.h"

/* From here on, commands find only the installed profk. */
static void build_example(const char *name)
{
	enter_scratch_directory();

	const char *prefix = g_build_filename(g_get_current_dir(), "prefix", NULL);

	unsetenv("MAKEFLAGS");
	must_run("make -C \"$SOURCE_ROOT\" --assume-old=all install PREFIX='%s' "
		 "BUILD=\"$BUILD_ROOT\"",
		 prefix);
	setenv("PATH", g_strconcat(prefix, "/bin:/usr/bin:/bin", NULL), 1);
	setenv("PKG_CONFIG_PATH", g_strconcat(prefix, "/lib/pkgconfig", NULL), 1);
	must_run("CPPFLAGS=-Werror make -f prefix/share/doc/profk/examples/Makefile %s", name);
	must_run("ldd %s | grep -F prefix/lib/libprofk.so", name);
}

TEST(over_socket)
{
	build_example("over_socket");

	const pid_t server = start("./over_socket trace.sock");

	wait_for_file("trace.sock");
	for (int connection = 0; connection < 2; connection++) {
		json_t *report = json_loads(
			must_run("socat -u UNIX-CONNECT:trace.sock,retry=100,interval=0.1 - | "
				 "profk-dump report - --format=json"),
			0, NULL);

		EXPECT_GE(calls_of(report, "handle_request"), 1000);
		EXPECT_GE(calls_of(report, "compute"), 25500);
	}
	kill(server, SIGTERM);
	EXPECT_EQ(128 + SIGTERM, reap(server));
	EXPECT_STREQ("over_socket\nprefix\ntrace.sock\n", must_run("ls -A"));
}

TEST(slow_request)
{
	build_example("slow_request");
	EXPECT_NE(NULL, strstr(must_run("./slow_request"), "request 700 was slow"));

	json_t *report = dump("report slow-700.profk");

	EXPECT_EQ(701, calls_of(report, "handle_request"));
	EXPECT_EQ(351, calls_of(report, "GET"));
	EXPECT_GT(number_of(row_where(report, "function", "fetch_from_disk"), "total_ns"),
		  99000000);
	EXPECT_NE(NULL, strstr(must_run("profk-dump log slow-700.profk --last 20"), "cache miss"));
	EXPECT_NE(0, access("profk.data", F_OK));
}

TEST(spans)
{
	build_example("spans");
	must_run("./spans");
	expect_tree("try sort 1", "try sort>generate 1", "try sort>order 1", "try stable_sort 1",
		    "try stable_sort>generate 1", "try stable_sort>order 1");
}

TEST(the_header_suits_old_and_strict_dialects)
{
	must_run("echo 'int main(void) { PROFK_SCOPED_SPAN(\"a\"); PROFK_SCOPED_SPAN(\"b\"); "
		 "return 0; }' >use.c");
	must_run(
		"for compiler in {gcc,clang}' -std=c'{89,17} {g++,clang++}' -x c++ -std=c++'{98,20}; "
		"do $compiler -pedantic -Wall -Wextra -Wshadow -Werror -fsyntax-only "
		"-include \"$BUILD_ROOT/include/profk.h\" use.c || exit; done");
}

TEST(the_man_page_has_each_call_of_the_header)
{
	must_run(
		"LC_ALL=C MANWIDTH=900 man -l \"$BUILD_ROOT/share/man/man3/profk.3\" >page && "
		"calls=$(grep -oP '^(int |const char \\*)\\Kprofk_\\w+' \"$BUILD_ROOT/include/profk.h\") && "
		"for call in $calls; do grep -q \"$call(\" page || "
		"{ echo \"profk.3 lacks $call\"; exit 1; }; done");
}

TEST_HARNESS_MAIN
