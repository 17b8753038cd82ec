// SPDX-License-Identifier: GPL-2.0
/* The right names, or none with a reason. */
#include "fixtures.h"

#define RECORD_UNPRESERVED "PROFK_OPTIONS=preserve=none ./app"
#define SPLIT "objcopy --only-keep-debug app app.debug && strip app"

static const char *const build_ids[] = { "-g -Wl,--build-id=sha1", "-g -Wl,--build-id=none" };

TEST(every_linker_and_layout)
{
	const char *layouts[] = {
		"-no-pie -fno-pie",
		"-static",
		"-static-pie",
		"-fuse-ld=lld",
		"-fuse-ld=lld -no-pie -fno-pie -Wl,--build-id=none",
		"-fuse-ld=mold",
		"-fuse-ld=gold",
		"-Wl,--build-id=none",
		"-Wl,--build-id=md5,-z,noseparate-code",
	};
	const char *linkers[] = { "lld", "mold", "gold" };

	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
		program("app", "step", layouts[i]);
		must_run("./app && rm app");
		EXPECT_EQ(7, calls_of(dump("report"), "step"))
		TH_LOG("%s", layouts[i]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(linkers); i++) {
		kernel("a.so", "step", g_strconcat(HOOKS " -fuse-ld=", linkers[i], NULL));
		must_run("profk-record -- %s unlinked=a.so call=3", host());
		EXPECT_EQ(3, calls_of(dump("report"), "step"))
		TH_LOG("%s", linkers[i]);
	}
}

TEST(a_program_started_through_the_loader)
{
	program("app", "step", "");
	must_run("/lib64/ld-linux-x86-64.so.2 ./app && rm app");
	EXPECT_STREQ("app", text_of(row_where(dump("report"), "function", "step"), "object"));
}

TEST(clones_cold_parts_and_aliases_go_by_the_name_in_the_source)
{
	char *built =
		compile("profk-cc gcc -O3 --param ipa-cp-eval-threshold=1 " PROGRAMS "clones.c");

	must_run(
		"nm %s >symbols && grep scale.constprop.1 symbols && grep checked.cold symbols && %s",
		built, built);

	json_t *report = dump("report");

	EXPECT_EQ(20, calls_of(report, "scale"));
	EXPECT_EQ(10, calls_of(report, "checked"));
	EXPECT_EQ(10, calls_of(report, "complain"));
	EXPECT_EQ(1, calls_of(report, "public_name"));
	EXPECT_EQ(5, json_array_size(report));
}

TEST(a_plt_address_stands_for_the_function_of_the_library)
{
	kernel("libkernel.so", "step", HOOKS);
	must_run("cc -no-pie -fno-pie $SOURCE_ROOT/selftests/" PROGRAMS "takes_address.c "
		 "./libkernel.so -o app && profk-record -- ./app");

	json_t *row = row_where(dump("report"), "function", "run");

	EXPECT_EQ(1, number_of(row, "calls"));
	EXPECT_STREQ("libkernel.so", text_of(row, "object"));
}

TEST(demangled_with_file_and_line)
{
	const char *compilers[] = { "g++", "clang++" };

	for (int i = 0; i < 2; i++) {
		must_run("%s", compile("profk-cc %s -g " PROGRAMS "overloads.cc", compilers[i]));

		json_t *report = dump("report --lines");
		json_t *row = row_where(report, "function", "shapes::box<int>::grow(int)");

		EXPECT_EQ(1, calls_of(report, "shapes::box<char>::grow(char)"));
		EXPECT_STREQ(SOURCE_ROOT "/selftests/" PROGRAMS "overloads.cc",
			     text_of(row, "file"));
		EXPECT_EQ(5, number_of(row, "line"));
	}
}

TEST(a_rebuilt_program_lends_no_names)
{
	for (int i = 0; i < 2; i++) {
		program("app", "before", build_ids[i]);
		must_run(RECORD_UNPRESERVED);
		EXPECT_EQ(7, calls_of(dump("report"), "before"));

		must_run("mkdir -p old/deep && mv app old/deep/renamed");
		program("app", "afterwards", build_ids[i]);

		struct outcome report = run("profk-dump report");

		EXPECT_HAS(report.out, "app+0x");
		EXPECT_EQ(NULL, strstr(report.out, "afterwards"));
		EXPECT_HAS(report.err, "app was rebuilt after the run");
		EXPECT_EQ(7, calls_of(dump("report --symbols old"), "before"));
	}
	EXPECT_EQ(1, run("profk-dump report --symbols mistyped").status);
}

TEST(a_preserved_copy_that_was_swapped_lends_no_names)
{
	for (int i = 0; i < 2; i++) {
		char *other = program("app", "afterwards", build_ids[i]);

		program("app", "before", build_ids[i]);
		must_run("./app");
		must_run("cp %s %s && rm app", other, copy_of(here("app")));

		struct outcome report = run("profk-dump report");

		EXPECT_EQ(NULL, strstr(report.out, "afterwards"));
		EXPECT_HAS(report.err, "its preserved copy is missing or damaged");
	}
}

TEST(split_debug_files_by_link_or_by_directory)
{
	for (int i = 0; i < 2; i++) {
		program("app", "step", build_ids[i]);
		must_run(SPLIT " && objcopy --add-gnu-debuglink=app.debug app && ./app && rm app");
		EXPECT_EQ(9,
			  number_of(row_where(dump("report --lines"), "function", "step"), "line"));

		must_run("mkdir -p elsewhere/deep && mv app.debug elsewhere/deep");

		struct outcome report = run("profk-dump report");

		EXPECT_HAS(report.err, "app lacks symbols");
		EXPECT_EQ(7, calls_of(dump("report --symbols elsewhere"), "step"));
	}
}

TEST(debuginfod_supplies_what_is_missing)
{
	program("app", "step", build_ids[0]);
	must_run(
		SPLIT
		" && mkdir served && mv app.debug served && ./app && mv profk.data kept && " RECORD_UNPRESERVED
		" && rm app");
	EXPECT_EQ(0, calls_of(dump("report"), "step"));

	/* The protocol is a tree of files. debuginfod itself cannot be kept to the loopback. */
	must_run("d=served/buildid/$(readelf -n served/app.debug | awk '/Build ID/ { print $3 }'); "
		 "mkdir -p $d && mv served/app.debug $d/debuginfo && touch log");

	pid_t server = start("python3 -u -m http.server -b 127.0.0.1 -d served 0 >log 2>&1");

	setenv("DEBUGINFOD_URLS",
	       g_strchomp(must_run("until grep -o 'http://127.0.0.1:[0-9]*' log; do "
				   "kill -0 %d || exit; sleep 0.02; done",
				   server)),
	       1);
	setenv("DEBUGINFOD_CACHE_PATH", here("cache"), 1);
	setenv("no_proxy", "127.0.0.1", 1);
	EXPECT_EQ(7, calls_of(dump("report"), "step"));
	must_run("rm -r cache");
	EXPECT_EQ(9, number_of(row_where(dump("report kept --lines"), "function", "step"), "line"));
	must_run(
		"profk-dump pack -o bare.pack && profk-dump pack kept -o kept.pack && rm -r cache");
	kill(server, SIGKILL);
	reap(server);
	unsetenv("DEBUGINFOD_URLS");
	EXPECT_EQ(7, calls_of(dump("report bare.pack"), "step"));
	EXPECT_EQ(7, calls_of(dump("report kept.pack"), "step"));
}

TEST(many_objects_need_few_descriptors)
{
	kernel("a.so", "step", HOOKS " -g -Wl,--build-id=none");
	must_run(
		"for i in {1..100}; do (cat a.so; echo $i) >$i.so; words+=\" load=./$i.so call=1\"; "
		"done; profk-record -- %s $words",
		host());
	EXPECT_EQ(200, number_from("ulimit -n 40; profk-dump report --lines --format=csv | "
				   "grep -c kernel.c"));
}

TEST_HARNESS_MAIN
