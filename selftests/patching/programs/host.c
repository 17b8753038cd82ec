// SPDX-License-Identifier: GPL-2.0
/* Usage: host PLUGIN... Loads, deletes, calls and unloads each in turn. */
#include <dlfcn.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

UNTRACED int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *plugin = dlopen(argv[i], RTLD_LAZY);
		int (*work)(int i);

		CHECK(plugin && !unlink(argv[i]));
		work = dlsym(plugin, "plugin_work");
		for (int j = 0; j < 1000; j++)
			CHECK(work(j) == j + 2);
		dlclose(plugin);
	}
	return 0;
}
