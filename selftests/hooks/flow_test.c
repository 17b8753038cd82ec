// SPDX-License-Identifier: GPL-2.0
/* Exact call trees, however control enters and leaves a function. */
#include "selftests/support/recorded.h"
#include "selftests/support/toolchains.h"

#define FLOW BUILD_C("hooks/programs/flow.c")

TEST_F(each, plain_calls)
{
	must_run("%s tree", FLOW);
	expect_tree("main 1", "main>tree 1", "main>tree>branch 100", "main>tree>branch>leaf 300",
		    "main>tree>leaf 1", "main>tree>recurse 1", "main>tree>recurse>recurse 1",
		    "main>tree>recurse>recurse>recurse 1");
	EXPECT_EQ(2 * 406, number_of(only_process(), "events"));
}

/* Whether a tail call nests in its caller is up to the compiler; the counts are not. */
TEST_F(each, tail_calls)
{
	must_run("%s tail_calls", FLOW);

	json_t *report = dump("report");

	EXPECT_EQ(1, calls_of(report, "call_through"));
	EXPECT_EQ(6, calls_of(report, "is_even"));
	EXPECT_EQ(5, calls_of(report, "is_odd"));
	EXPECT_NE(NULL, strstr(call_tree(""), "\nmain>tail_calls>after 1\n"));
	EXPECT_EQ(2 * 15, number_of(only_process(), "events"));
}

TEST_F(each, cold_parts_and_noreturn)
{
	must_run("%s cold_paths", FLOW);
	expect_tree("main 1", "main>cold_paths 1", "main>cold_paths>mostly_hot 100",
		    "main>cold_paths>mostly_hot>rarely 2", "main>cold_paths>never_returns 1",
		    "main>cold_paths>never_returns>leaf 1");
}

TEST_F(each, calls_after_longjmp)
{
	must_run("%s longjmps", FLOW);
	expect_tree("main 1", "main>longjmps 1", "main>longjmps>skipped 500",
		    "main>longjmps>skipped>jump 500", "main>longjmps>after 100",
		    "main>longjmps>wide 100", "main>longjmps>huge 100",
		    "main>longjmps>compare 100");
}

TEST_F(each, longjmp_in_recursion)
{
	must_run("%s longjmp_in_recursion", FLOW);
	expect_tree("main 1", "main>longjmp_in_recursion 1", "main>longjmp_in_recursion>after 1",
		    "main>longjmp_in_recursion>descend 1",
		    "main>longjmp_in_recursion>descend>descend 1",
		    "main>longjmp_in_recursion>descend>descend>descend 1",
		    "main>longjmp_in_recursion>descend>descend>descend>descend 1");
}

TEST_F(each, longjmp_from_inlined_functions)
{
	must_run("%s longjmp_from_inlined", FLOW);
	if (strstr(variant->flags, "-finstrument-functions"))
		expect_tree("main 1", "main>longjmp_from_inlined 1",
			    "main>longjmp_from_inlined>after 1",
			    "main>longjmp_from_inlined>host 100",
			    "main>longjmp_from_inlined>host>outer_inline 100",
			    "main>longjmp_from_inlined>host>outer_inline>inner_inline 100",
			    "main>longjmp_from_inlined>host>outer_inline>inner_inline>leaf 100");
	else
		expect_tree("main 1", "main>longjmp_from_inlined 1",
			    "main>longjmp_from_inlined>after 1",
			    "main>longjmp_from_inlined>host 100",
			    "main>longjmp_from_inlined>host>leaf 100");
}

TEST_F(each, alloca_and_stack_arguments)
{
	must_run("%s moving_stack_pointer", FLOW);
	expect_tree("main 1", "main>moving_stack_pointer 1", "main>moving_stack_pointer>huge 100",
		    "main>moving_stack_pointer>many_arguments 100",
		    "main>moving_stack_pointer>many_arguments>leaf 100");
}

TEST(nested_functions)
{
	const char *flags[] = { "-O0", "-O2", "-O2 -finstrument-functions" };

	for (int i = 0; i < 3; i++) {
		must_run(
			"rm -rf profk.data; %s nested_functions",
			compile("profk-cc gcc %s -D_GNU_SOURCE -pthread -I.. hooks/programs/flow.c",
				flags[i]));
		expect_tree("main 1", "main>nested_functions 1", "main>nested_functions>after 100",
			    "main>nested_functions>with_frame.0 100",
			    "main>nested_functions>with_frame.0>leaf 200");
	}
}

TEST_F(each, pthread_exit_and_cancellation)
{
	must_run("%s thread_exits", FLOW);
	expect_tree("main 1", "main>thread_exits 1", "exiting 1", "exiting>leave_thread 1",
		    "cancelled 1", "cancelled>wait_for_cancel 1");
	EXPECT_EQ(2 * 6, number_of(only_process(), "events"));
}

TEST_F(each, exceptions)
{
	must_run("%s", BUILD_CXX("hooks/programs/exceptions.cc"));
#define GUARDED "main>shapes::guarded(int)"
#define RETHROWER GUARDED ">shapes::rethrower()"
	expect_tree("main 1", "main>shapes::after() 100", GUARDED " 100",
		    GUARDED ">shapes::guard::~guard() 100", RETHROWER " 100",
		    RETHROWER ">shapes::handled() 100", RETHROWER ">shapes::skipped() 100",
		    RETHROWER ">shapes::skipped()>shapes::thrower() 100");
}

TEST_HARNESS_MAIN
