// SPDX-License-Identifier: GPL-2.0
/* Built as a library, and as a plain program that links one copy and opens the one in argv[1]. */
#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

int probe(void);

#ifdef LIBRARY
int probe(void)
{
	return kill(getpid(), 0);
}
#else
int main(int argc, char **argv)
{
	int (*deeply_bound)(void) = dlsym(dlopen(argv[1], RTLD_NOW | RTLD_DEEPBIND), "probe");

	return probe() || deeply_bound();
}
#endif
