// SPDX-License-Identifier: GPL-2.0
/* Loads libraries as its arguments say: see `verbs`. It is not linked with libprofk. */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

static void *library;

static void check_loaded(void *handle)
{
	library = handle;
	if (!library)
		errx(1, "%s", dlerror());
}

static void load(const char *path)
{
	check_loaded(dlopen(path, RTLD_NOW));
}

static void load_apart(const char *path)
{
	check_loaded(dlmopen(LM_ID_NEWLM, path, RTLD_NOW));
}

static void load_descriptor(int fd)
{
	char path[40];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	load(path);
	close(fd);
}

static void load_memfd(const char *path)
{
	int from = open(path, O_RDONLY), fd = memfd_create("jit", 0);

	if (sendfile(fd, from, NULL, 1 << 30) < 0)
		err(1, "%s", path);
	close(from);
	load_descriptor(fd);
}

static void load_unlinked(const char *path)
{
	int fd = open(path, O_RDONLY);

	unlink(path);
	load_descriptor(fd);
}

/* Prints all that a program can see of a load. */
static void try_load(const char *path)
{
	errno = 0;
	library = dlopen(path, RTLD_NOW);

	int error = errno;
	const char *text = dlerror();
	int next_fd = dup(0);

	printf("%s: errno %d, dlerror %s, next descriptor %d\n", library ? "loaded" : "refused",
	       error, text ?: "none", next_fd);
	close(next_fd);
}

static void call(const char *count)
{
	long (*run)(long count) = dlsym(library, "run");

	run(atol(count));
}

static void unload(const char *unused)
{
	dlclose(library);
}

static void remove_file(const char *path)
{
	if (unlink(path))
		err(1, "%s", path);
}

static void shell(const char *command)
{
	if (system(command))
		errx(1, "failed: %s", command);
}

static void continue_in_child(const char *unused)
{
	int status;

	if (fork())
		exit(wait(&status) < 0 || status);
}

static void die(const char *unused)
{
	raise(SIGKILL);
}

static void print_bytes_read(const char *unused)
{
	long bytes;

	if (fscanf(fopen("/proc/self/io", "r"), "rchar: %ld", &bytes) == 1)
		printf("%ld\n", bytes);
}

static const struct {
	const char *name;
	void (*act)(const char *argument);
} verbs[] = {
	{ "load", load },	 { "dlmopen", load_apart },
	{ "memfd", load_memfd }, { "unlinked", load_unlinked },
	{ "try", try_load },	 { "call", call },
	{ "close", unload },	 { "rm", remove_file },
	{ "sh", shell },	 { "fork", continue_in_child },
	{ "die", die },		 { "bytes-read", print_bytes_read },
};

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *name = strsep(&argv[i], "=");
		size_t verb = 0;

		while (strcmp(verbs[verb].name, name)) {
			if (++verb == sizeof(verbs) / sizeof(*verbs))
				errx(2, "no verb %s", name);
		}
		verbs[verb].act(argv[i]);
	}
	return 0;
}
