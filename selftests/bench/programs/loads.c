// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: loads load|keep|copy|mkdir COUNT LIBRARY. Writes the library COUNT times, each with a new
 * build-id, and loads it (keep: and never closes it) or copies it, or makes a directory. Prints the
 * mean nanoseconds of that step alone.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define BUILD_ID "build-id"

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void *copy(const char *path, long size)
{
	char name[64];

	snprintf(name, sizeof(name), "copies/%s", path);

	int from = open(path, O_RDONLY), to = open(name, O_WRONLY | O_CREAT | O_EXCL, 0600);

	if (copy_file_range(from, NULL, to, NULL, size, 0) != size)
		err(1, "%s", name);
	close(from);
	close(to);
	return NULL;
}

static void *make_directory(const char *path)
{
	char name[64];

	snprintf(name, sizeof(name), "copies/%s", path);
	if (mkdir(name, 0700))
		err(1, "%s", name);
	return NULL;
}

static void *load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		errx(1, "%s", dlerror());
	return library;
}

int main(int argc, char **argv)
{
	int fd = open(argv[argc - 1], O_RDONLY);
	long count = atol(argv[2]), size = lseek(fd, 0, SEEK_END), total = 0;
	char *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	char *id = memmem(image, size, BUILD_ID, strlen(BUILD_ID));

	for (long i = 0; i < count; i++) {
		char path[32];

		snprintf(path, sizeof(path), "./%ld.so", i);
		memcpy(id, &i, sizeof(i));
		fd = creat(path, 0600);
		if (write(fd, image, size) != size || close(fd))
			err(1, "%s", path);

		long start = now_ns();
		void *library = !strcmp(argv[1], "copy")  ? copy(path, size) :
				!strcmp(argv[1], "mkdir") ? make_directory(path) :
							    load(path);

		total += now_ns() - start;
		if (!strcmp(argv[1], "load"))
			dlclose(library);
		unlink(path);
	}
	printf("%ld\n", total / count);
	return 0;
}
