// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: runtime COUNT SOURCE. Compiles library N to tmp.so, with a second name kept/N.so for the
 * test; loads it; has it call step_N N times; deletes and closes it. In the end it is killed.
 */
#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void build(int number, const char *source)
{
	char command[8192];

	/* The assembler alone names the function, which is far quicker than compiling again. */
	snprintf(command, sizeof(command),
		 "sed s/STEP_NAME/step_%d/g '%s' | as -o tmp.o && "
		 "cc -shared tmp.o -Wl,--build-id=%s -o tmp.so && cp tmp.so kept/%d.so",
		 number, source, number % 3 ? "sha1" : "none", number);
	if (system(command))
		errx(1, "failed: %s", command);
}

int main(int argc, char **argv)
{
	unsetenv("LD_PRELOAD");
	for (int number = 1; number <= atoi(argv[1]); number++) {
		build(number, argv[2]);

		void *library = dlopen("./tmp.so", RTLD_NOW);

		if (!library)
			errx(1, "%s", dlerror());
		((long (*)(long))dlsym(library, "run"))(number);
		unlink("tmp.so");
		dlclose(library);
	}
	return raise(SIGKILL);
}
