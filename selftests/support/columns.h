/* SPDX-License-Identifier: GPL-2.0 */
/* Lets a test state a whole table of profk-dump in one string. */
#ifndef SELFTESTS_COLUMNS_H
#define SELFTESTS_COLUMNS_H

#include "dump.h"

/* The `fields` (such as "function calls") of each row: "main:1 f:2". Null is "-". */
char *columns(const json_t *rows, const char *fields);

#define EXPECT_HAS(text, part)                                  \
	do {                                                    \
		const char *whole = (text);                     \
		EXPECT_NE(NULL, strstr(whole, part))            \
		TH_LOG("'%s' is not in: %.2000s", part, whole); \
	} while (0)

#endif
