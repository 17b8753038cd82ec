// SPDX-License-Identifier: GPL-2.0
/* A library whose constructor loads, runs, deletes and closes another. */
#include <dlfcn.h>
#include <unistd.h>

static __attribute__((constructor)) void load_inner(void)
{
	void *library = dlopen("./inner.so", RTLD_NOW);
	long (*run)(long count) = dlsym(library, "run");

	unlink("inner.so");
	run(5);
	dlclose(library);
}
