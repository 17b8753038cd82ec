/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the programs of these tests, and looks up what became of them. */
#ifndef SELFTESTS_ARTIFACTS_FIXTURES_H
#define SELFTESTS_ARTIFACTS_FIXTURES_H

#include <glib.h>
#include <kselftest_harness.h>

#include "selftests/support/columns.h"

#define PROGRAMS "artifacts/programs/"
#define HOOKS "-finstrument-functions"
#define LINK_PROFK "-L$BUILD_ROOT/lib -Wl,-rpath,$BUILD_ROOT/lib -lprofk"
#define KILLED 137

static inline char *host(void)
{
	return compile("cc -D_GNU_SOURCE " PROGRAMS "host.c");
}

static inline char *confine(void)
{
	return compile("cc -D_GNU_SOURCE " PROGRAMS "confine.c");
}

/* Puts a library at `name` whose run(N) calls `step` N times. Returns a path that outlasts it. */
static inline char *kernel(const char *name, const char *step, const char *flags)
{
	char *built = compile("cc -shared -fPIC -DSTEP=%s " PROGRAMS "kernel.c %s", step, flags);

	must_run("cp %s %s", built, name);
	return built;
}

/* The same code as an instrumented program, which calls `step` 7 times. */
static inline char *program(const char *name, const char *step, const char *flags)
{
	char *built =
		compile("profk-cc cc -DPROGRAM -DSTEP=%s " PROGRAMS "kernel.c %s", step, flags);

	must_run("rm -f %s && cp %s %s", name, built, name);
	return built;
}

static inline char *here(const char *name)
{
	return g_build_filename(g_get_current_dir(), name, NULL);
}

static inline const char *copy_of(const char *original_path)
{
	return text_of(row_where(dump("artifacts"), "original_path", original_path),
		       "preserved_path");
}

static inline bool same_bytes(const char *left, const char *right)
{
	return !run("cmp '%s' '%s'", left, right).status;
}

static inline long number_from(const char *command)
{
	return atol(must_run("%s", command));
}

#endif
