// SPDX-License-Identifier: GPL-2.0
/* A pack says all that its directory did, anywhere; and a bad one does no harm. */
#include "fixtures.h"
#include "tools/pack/format.h"

static const char *const views[] = { "report --lines", "report --tree --all", "stacks", "log" };

static void record_and_pack(void)
{
	program("app", "step", "-g");
	must_run("./app && profk-dump pack -o run.pack");
}

/* Writes a pack by hand, with one file of that name. */
static void forge(const char *name)
{
	struct pack_piece head = { PACK_NAME, strlen(name) }, data = { PACK_BYTES, 4 };
	struct pack_piece end = { PACK_END, 0 };
	FILE *file = popen("zstd -qf -o forged.pack", "w");

	fwrite(PACK_MAGIC, sizeof(PACK_MAGIC), 1, file);
	fwrite(&head, sizeof(head), 1, file);
	fputs(name, file);
	fwrite(&data, sizeof(data), 1, file);
	fputs("data", file);
	fwrite(&end, sizeof(end), 1, file);
	pclose(file);
}

TEST(every_command_reads_it_once_all_else_is_gone)
{
	const char *policies[] = { "auto", "none" };

	for (int policy = 0; policy < 2; policy++) {
		char *before[G_N_ELEMENTS(views)];

		must_run("mkdir tree");
		program("tree/app", "earlier", "-g");
		kernel("tree/split.so", "split", HOOKS " -g");
		kernel("tree/no-id.so", "no_id", HOOKS " -g -Wl,--build-id=none");
		must_run(
			"cd tree; for f in *.so; do objcopy --only-keep-debug $f $f.debug; strip $f; "
			"objcopy --add-gnu-debuglink=$f.debug $f; done; "
			"export PROFK_OPTIONS=preserve=%s; ./app; profk-record --append -- %s "
			"load=./split.so call=3 load=./no-id.so call=4 die || true",
			policies[policy], host());
		for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
			before[i] = must_run("profk-dump %s tree/profk.data", views[i]);
		must_run(
			"profk-dump pack tree/profk.data -o run.pack && rm -r tree && zstd -t run.pack");

		for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
			EXPECT_STREQ(before[i], must_run("profk-dump %s run.pack", views[i]));

		json_t *report = dump("report --lines run.pack");

		EXPECT_EQ(3, calls_of(report, "split"));
		EXPECT_EQ(9, number_of(row_where(report, "function", "no_id"), "line"));
		EXPECT_EQ(7, calls_of(dump("report --all - < <(cat run.pack)"), "earlier"));
		EXPECT_EQ(2, json_array_size(dump("info --all run.pack")));
	}
}

TEST(unpacking_and_packing_again_change_no_byte)
{
	record_and_pack();
	must_run("profk-dump pack run.pack | profk-dump unpack - -o again && "
		 "diff -r -x .artifact-index profk.data again");
	EXPECT_TRUE(same_bytes("app", text_of(json_array_get(dump("artifacts run.pack -x out"), 0),
					      "preserved_path")));

	struct outcome twice = run("profk-dump unpack run.pack -o again");

	EXPECT_EQ(1, twice.status);
	EXPECT_HAS(twice.err, "again is not empty");
}

TEST(a_running_process_whose_ring_wraps)
{
	kernel("a.so", "step", HOOKS);

	pid_t pid = start("profk-record --buffer-size=64k --buffer-max=64 -- %s load=./a.so "
			  "call=1000000 'sh=touch wrapped' call=1000000000000",
			  host());

	wait_for_file("wrapped");
	must_run("profk-dump pack -o run.pack");
	kill(pid, SIGKILL);
	reap(pid);

	json_t *info = json_array_get(dump("info run.pack"), 0);
	json_t *report = dump("report run.pack");

	EXPECT_EQ(0, json_array_size(json_object_get(info, "damage")));
	EXPECT_LT(1000, calls_of(report, "step"));
	EXPECT_GE(number_of(info, "events"), 2 * calls_of(report, "step") - 200);
}

TEST(a_running_process_is_packed_as_it_stood_in_each_mode)
{
	static const char *const modes[] = { "ring", "stream", "profile" };

	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		pid_t pid = start("profk-record --mode %s -- %s 100 block", modes[i],
				  compile("profk-cc gcc reader/programs/busy.c"));

		wait_for_file("ready");
		must_run("rm ready && sleep 0.05 && profk-dump pack -o run.pack");

		char *while_it_runs = must_run("profk-dump report --format=csv run.pack");

		kill(pid, SIGKILL);
		reap(pid);

		json_t *report = dump("report run.pack");

		EXPECT_STREQ(while_it_runs, must_run("profk-dump report --format=csv run.pack"));
		EXPECT_EQ(100, calls_of(report, "inner"));
		EXPECT_LE(50000000, number_of(row_where(report, "function", "stay"), "total_ns"));
		EXPECT_HAS(must_run("profk-dump info run.pack"), "running when this snapshot");
	}
}

TEST(its_recordings_go_by_the_name_of_the_pack)
{
	record_and_pack();
	EXPECT_STREQ(g_strchomp(must_run("cd profk.data && printf run.pack/ && ls *.profk")),
		     text_of(json_array_get(dump("info run.pack"), 0), "file"));
}

TEST(lines_outlast_the_files_that_dwz_and_split_dwarf_make)
{
	must_run(
		"mkdir tree && cd tree && cp $SOURCE_ROOT/selftests/" PROGRAMS "kernel.c . && "
		"profk-cc gcc -g -DPROGRAM kernel.c -o app && cp app twin && dwz -m shared.debug app twin && "
		"profk-cc gcc -g -gsplit-dwarf -DPROGRAM -DSTEP=split kernel.c -o split && "
		"profk-record -- sh -c './app; ./split'");

	char *before = must_run("profk-dump report --lines tree/profk.data");

	EXPECT_HAS(before, g_strconcat(" step at ", here("tree/kernel.c:9 "), NULL));
	EXPECT_HAS(before, g_strconcat(" split at ", here("tree/kernel.c:10 "), NULL));
	must_run("profk-dump pack tree/profk.data -o run.pack && rm -r tree");
	EXPECT_STREQ(before, must_run("profk-dump report --lines run.pack"));
}

TEST(counters_go_along_and_a_copied_directory_counts_once)
{
	must_run(
		"profk-cc gcc --coverage -DPROGRAM $SOURCE_ROOT/selftests/" PROGRAMS
		"kernel.c -o app "
		"&& ./app && cp -r profk.data copy && profk-dump pack profk.data copy -o run.pack");
	must_run("profk-dump counters -o direct && profk-dump counters run.pack -o packed && "
		 "ls direct/*.gcda && diff -r direct packed");
	EXPECT_EQ(1, json_array_size(dump("info --all run.pack")));
}

TEST(no_name_leads_out_of_the_target)
{
	enter_scratch_directory();

	const char *names[] = {
		"../escaped", "a/../../escaped", here("escaped"), "a//b", ".", "a/"
	};

	setenv("TMPDIR", here("tmp"), 1);
	must_run("mkdir tmp");
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		forge(names[i]);

		struct outcome unpacked = run("profk-dump unpack forged.pack -o out");

		EXPECT_EQ(1, unpacked.status);
		EXPECT_HAS(unpacked.err, "not a plain relative path");
		EXPECT_EQ(1, run("profk-dump report forged.pack").status);
		EXPECT_STREQ("./forged.pack\n./out\n./tmp\n", must_run("find ./* | sort"));
	}
	forge("a/b");
	EXPECT_STREQ("data", must_run("profk-dump unpack forged.pack -o out && cat out/a/b"));
}

TEST(damage_is_reported_and_the_intact_part_is_read)
{
	record_and_pack();

	struct outcome cut = run("head -c -4 run.pack | profk-dump report -");
	struct outcome stub = run("head -c 20 run.pack | profk-dump report -");
	struct outcome foreign = run("zstd <app | profk-dump report -");

	EXPECT_HAS(cut.err, "the pack is damaged (it is cut short)");
	EXPECT_HAS(cut.out, "step");
	EXPECT_EQ(1, stub.status);
	EXPECT_HAS(stub.err, "the pack is damaged");
	EXPECT_EQ(1, foreign.status);
	EXPECT_HAS(foreign.err, "not a pack");
}

/* Writes a pack by hand, with one file of so many megabytes of one value. */
static void forge_bomb(int megabytes, char value)
{
	const struct pack_piece head = { PACK_NAME, 7 }, data = { PACK_BYTES, 1 << 20 };
	g_autofree char *bytes = memset(g_malloc(data.size), value, data.size);
	FILE *file;

	/* One zstd frame may follow another, so a megabyte is compressed only once. */
	enter_scratch_directory();
	file = popen("zstd -q >bomb.pack", "w");
	fwrite(PACK_MAGIC, sizeof(PACK_MAGIC), 1, file);
	fwrite(&head, sizeof(head), 1, file);
	fputs("a.profk", file);
	pclose(file);
	file = popen("zstd -q >piece", "w");
	fwrite(&data, sizeof(data), 1, file);
	fwrite(bytes, data.size, 1, file);
	pclose(file);
	must_run("yes piece | head -%d | xargs cat >>bomb.pack; true", megabytes);
}

TEST(a_small_pack_cannot_fill_the_disk_or_the_hour)
{
	for (char value = 0; value < 2; value++) {
		forge_bomb(value ? 1000 : 8000, value);

		struct outcome outcome = run("ulimit -d 65536 -t 20; profk-dump info bomb.pack");

		EXPECT_EQ(1, outcome.status);
		EXPECT_HAS(outcome.err, "far more than its size suggests");
	}
}

TEST(nothing_is_left_in_the_temporary_directory)
{
	record_and_pack();
	must_run("mkdir tmp && mkfifo blocked && TMPDIR=tmp profk-dump report run.pack && "
		 "rmdir tmp && mkdir tmp");

	pid_t pid = start("env TMPDIR=tmp profk-dump report run.pack -o blocked");

	must_run("until ls tmp/*/*/*.profk; do sleep 0.01; done");
	kill(pid, SIGKILL);
	EXPECT_EQ(KILLED, reap(pid));
	must_run("until rmdir tmp; do sleep 0.01; done");

	struct outcome nowhere = run("TMPDIR=tmp profk-dump report run.pack");

	EXPECT_HAS(nowhere.err, "set TMPDIR");
}

TEST_HARNESS_MAIN
