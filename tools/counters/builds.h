/* SPDX-License-Identifier: MIT */
/* Reads counter files, and adds up those of one build. */
#ifndef PROFK_COUNTERS_BUILDS_H
#define PROFK_COUNTERS_BUILDS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One ELF object's counts, over all the processes that ran it. */
struct counted_build {
	uint32_t format; /* enum profk_counters_format */
	char *object; /* base name */
	char *build_id; /* hex, or "" */
	GBytes *description; /* not checked yet */
	uint64_t *sums;
	size_t count;
	uint64_t runs;
	uint64_t latest_ns; /* when its newest file was created */
};

struct counted_builds {
	GPtrArray *all; /* of struct counted_build, in the order of their first files */
	GHashTable *index;
};

struct counted_builds *counted_builds_new(void);
void counted_builds_free(struct counted_builds *builds);

/* `file` is aligned to 8 bytes, and a running process may be writing to it. */
bool counted_builds_add(struct counted_builds *builds, const void *file, size_t size,
			GError **error);

/* Sets `error` to say that the input is damaged, and how. Returns false. */
bool counters_damaged(GError **error, const char *how);

#endif
