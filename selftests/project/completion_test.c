// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <kselftest_harness.h>

#include "selftests/support/shell.h"

/* What Tab offers at the end of `line`, as bash-completion would load and call it. */
static char *offered(const char *line)
{
	return g_strchomp(must_run(
		"set +o pipefail; source /usr/share/bash-completion/bash_completion; "
		"COMP_LINE='%s'; COMP_POINT=${#COMP_LINE}; "
		"read -ra COMP_WORDS <<<\"${COMP_LINE//=/ = }\"; "
		"[[ $COMP_LINE != *' ' ]] || COMP_WORDS+=(''); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
		"source \"$BUILD_ROOT/share/bash-completion/completions/$COMP_WORDS\"; "
		"$(complete -p $COMP_WORDS | cut -d ' ' -f 3) $COMP_WORDS; "
		"printf '%%s\\n' \"${COMPREPLY[@]}\" | sort -u | xargs",
		line));
}

TEST(flags_and_their_values)
{
	EXPECT_STREQ("--buffer-max --buffer-size", offered("profk-record --append --buf"));
	EXPECT_STREQ("profile ring stream", offered("profk-record --mode "));
	EXPECT_STREQ("stream", offered("profk-record -o x --mode=s"));
	EXPECT_STREQ("inlined", offered("profk-cc --instrument in"));
	EXPECT_STREQ("", must_run("ls"));
}

TEST(the_command_to_run)
{
	EXPECT_STREQ("profk-dump", offered("profk-record --mode ring -- profk-du"));
	EXPECT_STREQ("profk-dump", offered("profk-record --append profk-du"));
}

TEST(subcommands_and_directories)
{
	must_run("mkdir trace");
	EXPECT_STREQ("stacks", offered("profk-dump stac"));
	EXPECT_STREQ("--tree", offered("profk-dump report --tre"));
	EXPECT_STREQ("csv json text", offered("profk-dump report --format="));
	EXPECT_STREQ("trace", offered("profk-dump report t"));
	EXPECT_STREQ("trace", offered("profk-record -o t"));
}

TEST_HARNESS_MAIN
