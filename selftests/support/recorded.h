/* SPDX-License-Identifier: GPL-2.0 */
/* Checks on the recordings in profk.data. Each ends the test as failed, showing both values. */
#ifndef SELFTESTS_RECORDED_H
#define SELFTESTS_RECORDED_H

#include "dump.h"

/* The call tree of "profk-dump report --tree ARGUMENTS", as sorted lines such as "main>f 3\n". */
char *call_tree(const char *arguments);

/* The tree must consist of exactly these lines, which may come in any order. */
#define expect_tree(...) expect_tree_of("", (const char *[]){ __VA_ARGS__, NULL })
void expect_tree_of(const char *arguments, const char **lines);

/* The `info` row of the only process. */
json_t *only_process(void);

/* The `kind` of an `info` row's end. */
const char *end_of(const json_t *process);

/* `count` on real hardware; fewer where $SLOWNESS says by how much to divide, as in a guest. */
long scaled(long count);

#endif
