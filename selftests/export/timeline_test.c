// SPDX-License-Identifier: GPL-2.0
/* What the Perfetto and Chrome exports show beside calls. */
#include <kselftest_harness.h>
#include <profk/format.h>
#include <profk/kernel.h>
#include <signal.h>

#include "scenes.h"
#include "selftests/support/craft.h"

FIXTURE(timeline){};

FIXTURE_VARIANT(timeline)
{
	const char *format;
};

FIXTURE_VARIANT_ADD(timeline, perfetto){ "perfetto" };
FIXTURE_VARIANT_ADD(timeline, chrome){ "chrome" };

FIXTURE_SETUP(timeline)
{
	install_scenes();
}

FIXTURE_TEARDOWN(timeline)
{
}

#define SHOWN(list, arguments) \
	json_object_get(view(variant->format, variant->format, arguments), list)

static json_t *starting_with(const json_t *rows, const char *prefix)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		if (g_str_has_prefix(text_of(json_array_get(rows, i), "name"), prefix))
			return json_array_get(rows, i);
	}
	fail_test("no name starts with '%s' in %s", prefix, json_dumps(rows, 0));
}

TEST_F(timeline, has_marks_and_the_exit)
{
	must_run("./scenes clean 1");

	json_t *instants = SHOWN("instants", "");
	json_t *mark = row_where(instants, "name", "halfway");
	json_t *exit = row_where(instants, "name", "exited with status 0");

	EXPECT_STREQ("thread", text_of(mark, "scope"));
	EXPECT_STREQ("process", text_of(exit, "scope"));
	EXPECT_LT(number_of(mark, "ns"), number_of(exit, "ns"));
	instants = SHOWN("instants", g_strdup_printf("--until %lldns", number_of(mark, "ns")));
	EXPECT_EQ(1, json_array_size(instants));
}

TEST_F(timeline, names_processes_and_threads)
{
	must_run("OMPI_COMM_WORLD_RANK=2 ./scenes hostile $'\"\\xff'");

	json_t *info = json_array_get(dump("info"), 0);
	json_t *process = json_array_get(SHOWN("processes", ""), 0);
	json_t *thread = json_array_get(SHOWN("threads", ""), 0);

	EXPECT_STREQ(g_strdup_printf("scenes hostile \"\\xff (rank 2, pid %lld on %s)",
				     number_of(info, "pid"), text_of(info, "host")),
		     text_of(process, "name"));
	EXPECT_EQ(number_of(info, "pid"), number_of(process, "pid"));
	EXPECT_EQ(number_of(info, "pid"), number_of(thread, "tid"));
	EXPECT_STREQ("<b>\"x\";\\xff\n", text_of(thread, "name"));
	row_where(SHOWN("instants", ""), "name", "<mark> \"\\xff\"");
}

TEST_F(timeline, keeps_apart_two_images_of_one_pid)
{
	must_run("profk-record -- ./scenes family");

	json_t *threads = SHOWN("threads", ""), *thread;
	GHashTable *pids = g_hash_table_new(NULL, NULL);
	size_t i;

	json_array_foreach(threads, i, thread) {
		EXPECT_EQ(number_of(thread, "pid"), number_of(thread, "tid"));
		g_hash_table_add(pids, GSIZE_TO_POINTER(number_of(thread, "pid")));
	}
	EXPECT_EQ(4, g_hash_table_size(pids));
	starting_with(threads, "scenes (tid ");
	row_where(SHOWN("instants", ""), "name", "replaced by exec");
}

TEST_F(timeline, tells_unfinished_calls)
{
	run("./scenes killed 3");

	json_t *rows = SHOWN("rows", "");

	EXPECT_EQ(1, number_of(row_where(rows, "function", "die_here"), "unfinished"));
	EXPECT_EQ(1, number_of(row_where(rows, "function", "block"), "unfinished"));
	EXPECT_EQ(0, number_of(row_where(rows, "function", "leaf"), "unfinished"));
	row_where(SHOWN("threads", ""), "name", "blocked");
}

TEST_F(timeline, tells_muted_functions)
{
	must_run(MUTING);

	json_t *rows = SHOWN("rows", "");

	EXPECT_LT(0, number_of(row_where(rows, "function", "tiny"), "muted"));
	EXPECT_EQ(0, number_of(row_where(rows, "function", "main"), "muted"));
}

TEST_F(timeline, has_the_kill_that_a_sender_announced)
{
	pid_t victim = start("profk-record -- ./scenes victim");

	wait_for_file("ready");
	must_run("profk-record --append --kill-delay 20s -- bash -c 'kill -KILL %d'", victim);
	ASSERT_EQ(128 + SIGKILL, reap(victim));

	json_t *instants = SHOWN("instants", g_strdup_printf("--pid %d", victim));
	json_t *kill = starting_with(instants, "SIGKILL, sent by pid ");

	EXPECT_NE(NULL, strstr(text_of(kill, "name"), "(bash)"));
	EXPECT_LE(number_of(kill, "ns"),
		  number_of(starting_with(instants, "died of signal 9"), "ns"));
}

/* Adds the page that profmod.ko writes last: a kill after 100 s, and the death a second later. */
static void append_deferred_kill(void)
{
	FILE *file = fopen(g_strchomp(must_run("ls profk.data/*.profk")), "r+");
	struct profk_header header;
	union {
		struct profk_kernel kernel;
		char bytes[PROFK_PAGE_SIZE];
	} page = { .bytes = "" };

	fread(&header, sizeof(header), 1, file);
	page.kernel = (struct profk_kernel){
		.chunk = { PROFK_CHUNK_MAGIC, PROFK_CHUNK_KERNEL, 1 },
		.fate = PROFK_FATE_SIGNAL,
		.code = SIGKILL,
		.sender = { .origin = PROFK_ORIGIN_PROCESS, .pid = 77, .name = "watchdog" },
		.kill_tsc = header.first_clock.tsc + 100 * header.tsc_hz,
		.end_tsc = header.first_clock.tsc + 101 * header.tsc_hz,
	};
	fseek(file, 0, SEEK_END);
	fwrite(&page, sizeof(page), 1, file);
	fclose(file);
}

TEST_F(timeline, has_a_deferred_kill_before_the_death)
{
	run("./scenes killed 3");
	append_deferred_kill();

	json_t *instants = SHOWN("instants", "");
	json_t *kill = starting_with(instants, "SIGKILL, sent by pid 77 (watchdog)");
	json_t *death = starting_with(instants, "died of signal 9");

	EXPECT_EQ(100000, (number_of(kill, "ns") + 500000) / 1000000);
	EXPECT_EQ(101000, (number_of(death, "ns") + 500000) / 1000000);
}

/* A ring often begins with an exit, whose call then ends at the moment when its callers begin. */
TEST(speedscope_keeps_its_place_after_a_call_of_no_length)
{
	craft_simple("main@10 outer@10 brief@10 /brief@10 inner@20 /inner@25 /outer@30 /main@50");

	json_t *rows = json_object_get(view("speedscope", "chrome", ""), "rows");

	EXPECT_EQ(15, number_of(row_where(rows, "function", "outer"), "self_ns"));
	EXPECT_EQ(20, number_of(row_where(rows, "function", "main"), "self_ns"));
	rows = json_object_get(ask_viewer("chrome", "out.chrome"), "rows");
	EXPECT_EQ(1, number_of(row_where(rows, "function", "brief"), "calls"));
}

TEST_HARNESS_MAIN
