// SPDX-License-Identifier: GPL-2.0
/* No event is torn, doubled or lost, whatever interrupts a hook, and with or without rseq. */
#include <glib.h>

#include "selftests/support/recorded.h"
#include "selftests/support/toolchains.h"

#define COMPILE(compiler, name) \
	compile("profk-cc %s -O2 -D_GNU_SOURCE -pthread -I.. hooks/programs/" name ".c", compiler)

/* The functions that run with signals unblocked, and the rseq section that runs with them blocked.
 */
#define INTERRUPTIBLE                                                                                                        \
	"__cyg_profile.*|__fentry__.*|__return__|profk_return_hook|profk_commit|profk_add|profk_totals_.*|profk_empty_lane|" \
	"profk_(cyg|fentry)_.*|record_e.*|profk_position_.*|profk_append|try_commit.*|"                                      \
	"profk_stack_.*|profk_depth_.*"

static void interrupt_each_instruction(struct __test_metadata *_metadata, const char *compiler,
				       const char *mode)
{
	char *rest;
	char *counts = must_run("objdump -d --no-show-raw-insn $BUILD_ROOT/lib/libprofk.so | "
				"awk '/^0/ { wanted = $2 ~ /^<(" INTERRUPTIBLE
				")>/ } wanted && /^ / && n++ %% %ld == 0 { print $1 }' | "
				"PROFK_OPTIONS=mode=%s:buffer_size=4k %s",
				1000 / scaled(1000), mode, COMPILE(compiler, "each_instruction"));
	const long rounds = strtol(counts, &rest, 10);
	const long signals = strtol(rest, NULL, 10);
	json_t *report = dump("report");

	EXPECT_LE(scaled(100), signals);
	EXPECT_EQ(rounds, calls_of(report, "one_round"));
	EXPECT_EQ(260 * rounds, calls_of(report, "leaf"));
	EXPECT_EQ(signals, calls_of(report, "handler"));
	EXPECT_EQ(signals, calls_of(report, "in_handler"));
	EXPECT_EQ(1 + 2 * (261 * rounds + 2 * signals), number_of(only_process(), "events"));
	EXPECT_NE(NULL, strstr(call_tree(""),
			       g_strdup_printf("\nrun_rounds>one_round>leaf %ld\n", 260 * rounds)));
	EXPECT_STREQ("run_rounds", frames_of(json_array_get(dump("stacks"), 0)));
}

TEST(abort_and_signal_at_each_instruction_of_gcc_hooks)
{
	interrupt_each_instruction(_metadata, "gcc", "stream");
}

TEST(abort_and_signal_at_each_instruction_of_gcc_totals)
{
	interrupt_each_instruction(_metadata, "gcc", "profile");
}

TEST(abort_and_signal_at_each_instruction_of_clang_hooks)
{
	interrupt_each_instruction(_metadata, "clang", "stream");
}

TEST(abort_and_signal_at_each_instruction_of_clang_totals)
{
	interrupt_each_instruction(_metadata, "clang", "profile");
}

static void expect_threads(long threads, long calls)
{
	expect_tree("main 1", g_strdup_printf("worker %ld", threads),
		    g_strdup_printf("worker>branch %ld", threads * calls),
		    g_strdup_printf("worker>branch>leaf %ld", threads * calls));
}

TEST_F(each, threads_that_migrate)
{
	must_run("PROFK_OPTIONS=mode=stream:buffer_size=16k %s 8 10000",
		 BUILD_C("hooks/programs/threads.c"));
	expect_threads(8, 10000);
}

TEST(sixty_four_threads)
{
	must_run("PROFK_OPTIONS=mode=stream %s 64 %ld", COMPILE("gcc", "threads"), scaled(100000));
	expect_threads(64, scaled(100000));
	must_run("rm -r profk.data");
}

TEST(fewer_buffers_than_cpus)
{
	must_run("PROFK_OPTIONS=mode=stream:buffer_size=4k:buffer_max=1 %s 4 10000",
		 COMPILE("gcc", "threads"));
	expect_threads(4, 10000);
}

TEST(fewer_buffers_than_cpus_and_no_membarrier)
{
	must_run("PROFK_OPTIONS=mode=stream:buffer_size=4k:buffer_max=1 %s membarrier %s 4 10000",
		 compile("gcc -I.. hooks/programs/without_call.c"), COMPILE("gcc", "threads"));
	expect_threads(4, 10000);
}

TEST(rseq_refused_by_seccomp)
{
	must_run("%s rseq %s 4 10000", compile("gcc -I.. hooks/programs/without_call.c"),
		 COMPILE("gcc", "threads"));
	expect_threads(4, 10000);
	EXPECT_NE(NULL, strstr(must_run("profk-dump info"), "rseq"));
}

TEST_F(each, rseq_taken_by_another_library)
{
	must_run("%s", BUILD_C("hooks/programs/rseq_taken.c"));
	expect_tree("main 1", "main>leaf 2000");
}

TEST_HARNESS_MAIN
