// SPDX-License-Identifier: GPL-2.0
/*
 * The layouts, constants and ioctl numbers stay as released. A line of uapi.expected may be added,
 * or take the place of a reserved field; no other may change.
 */
#include <kselftest_harness.h>

#include "selftests/support/shell.h"

TEST(is_as_released)
{
	const struct outcome outcome =
		run("cd $SOURCE_ROOT/selftests/abi && "
		    "./describe-uapi $BUILD_ROOT/include | diff -u uapi.expected -");

	if (outcome.status)
		fail_test("%s%s", outcome.out, outcome.err);
}

TEST(each_header_stands_alone_in_c_and_cplusplus)
{
	must_run(
		"cd $BUILD_ROOT/include && for language in c c++; do "
		"gcc -I. -Wall -Wextra -Wpadded -Werror -fsyntax-only -x $language profk/*.h || exit; done");
}

TEST_HARNESS_MAIN
