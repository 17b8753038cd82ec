/* SPDX-License-Identifier: MIT */
/* Writes the files that the compilers' tools read. */
#ifndef PROFK_COUNTERS_PROFILES_H
#define PROFK_COUNTERS_PROFILES_H

#include "builds.h"

#define STRIP_SHARED_DIRECTORIES (-1)

struct profile_target {
	const char *directory;
	int strip; /* how many directories to drop from the start of each .gcda's path */
	/* Called for each file written. */
	void (*written)(const char *path, const struct counted_build *build, uint64_t runs,
			void *arg);
	void *arg;
};

/* Returns false if it left out a damaged build, which it names. A failed write ends the command. */
bool profiles_write(const struct counted_builds *builds, const struct profile_target *target);

#endif
