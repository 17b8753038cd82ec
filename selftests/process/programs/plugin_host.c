// SPDX-License-Identifier: GPL-2.0
/* Knows nothing of profk. Its thread is older than the plugin, and outlives it. */
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

static void *load_and_close(void *path)
{
	for (int i = 0; i < 3; i++) {
		void *plugin = dlopen(path, RTLD_LAZY);

		CHECK(plugin && !dlerror());
		((void (*)(void))dlsym(plugin, "plugin_main"))();
		CHECK(!dlclose(plugin));
		/* On the way back from a sleep, the kernel reads the thread's last rseq descriptor.
		 */
		usleep(1000);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, load_and_close, argv[1]) &&
	      !pthread_join(thread, NULL));
	return 0;
}
