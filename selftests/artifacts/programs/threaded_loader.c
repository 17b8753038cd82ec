// SPDX-License-Identifier: GPL-2.0
/* One thread for each argument loads that library, runs it once and closes it, 200 times over. */
#include <dlfcn.h>
#include <pthread.h>

static void *reload(void *path)
{
	for (int i = 0; i < 200; i++) {
		void *library = dlopen(path, RTLD_NOW);

		((long (*)(long))dlsym(library, "run"))(1);
		dlclose(library);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[argc];

	for (int i = 1; i < argc; i++)
		pthread_create(&threads[i], NULL, reload, argv[i]);
	for (int i = 1; i < argc; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
