// SPDX-License-Identifier: GPL-2.0
/* Deletes a library before any recording starts, and then runs it in two, and after a pause. */
#include <assert.h>
#include <dlfcn.h>
#include <profk.h>
#include <unistd.h>

static long (*load_and_delete(const char *path))(long count)
{
	void *library = dlopen(path, RTLD_NOW);

	unlink(path);
	return dlsym(library, "run");
}

int main(void)
{
	long (*run)(long count) = load_and_delete("./early.so");

	assert(!profk_start("output=first"));
	run(2);
	assert(!profk_stop());
	assert(!profk_start("output=second"));
	run(3);
	assert(!profk_pause());
	run = load_and_delete("./paused.so");
	assert(!profk_resume());
	run(4);
	return 0;
}
