/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_AUDITED_H
#define SELFTESTS_AUDITED_H

#include "selftests/support/shell.h"

/* Builds a program of programs/ with the auditor, which is not instrumented itself. */
static inline char *build_audited(const char *compiler, const char *source)
{
	return compile("profk-cc %s -O2 -D_GNU_SOURCE -pthread -I.. api/programs/%s -x none %s",
		       compiler, source,
		       compile("gcc -O2 -fPIC -c -I.. -I../include/uapi api/programs/audit.c"));
}

#endif
