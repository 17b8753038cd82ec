// SPDX-License-Identifier: GPL-2.0
/* Threads that share nothing themselves, and each make the library call libc. */
#include <dlfcn.h>
#include <profk.h>
#include <pthread.h>

#include "selftests/support/scenario.h"

static char *libraries[] = { "libdl.so.2", "libutil.so.1", "libanl.so.1" };

TRACED static void recurse(int depth)
{
	if (depth > 1)
		recurse(depth - 1);
	BARRIER();
}

static void *work(void *library)
{
	char snapshot[32];

	CHECK(!pthread_setname_np(pthread_self(), library));
	CHECK(!profk_mark(library));
	recurse(200);
	snprintf(snapshot, sizeof(snapshot), "%s.snapshot", (char *)library);
	CHECK(!profk_snapshot(snapshot));
	CHECK(dlopen(library, RTLD_NOW));
	return NULL;
}

int main(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		CHECK(!pthread_create(&threads[i], NULL, work, libraries[i]));
	for (int i = 0; i < 3; i++)
		CHECK(!pthread_join(threads[i], NULL));
	return 0;
}
