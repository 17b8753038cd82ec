// SPDX-License-Identifier: GPL-2.0
/* Runs `entry` in each library in turn, and checks that they all came to one address. */
#include <dlfcn.h>

#include "selftests/support/scenario.h"

#ifdef NAME
LEAF(NAME)

void entry(void)
{
	NAME();
	BARRIER();
}
#else
int main(int argc, char **argv)
{
	void *first = NULL;

	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*entry)(void) = dlsym(library, "entry");

		first = first ?: entry;
		CHECK(entry == first);
		entry();
		dlclose(library);
	}
	return 0;
}
#endif
