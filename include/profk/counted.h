/* SPDX-License-Identifier: MIT */
/*
 * Between libprofk and the small runtime that profk-cc links into each object with counters.
 * The compilers' runtimes are hidden in each object, so only code linked there can reach them.
 * Programs do not call this, but built ones depend on it: it can only grow.
 */
#ifndef PROFK_COUNTED_H
#define PROFK_COUNTED_H

#include <stddef.h>
#include <stdint.h>

/* Lives in the object that it describes, until profk_counters_detach(). */
struct profk_counted {
	uint32_t size; /* of this structure */
	uint32_t format; /* enum profk_counters_format */
	const void *key; /* an address in the object, which stands for it in later calls */
	const void *elf_header;
	/* Why some or all counters are not live, and the remedy; or NULL. */
	const char *problem;

	uint64_t *counters;
	size_t count; /* 0 if none can be live */
	/* What the code adds to a counter's address. If NULL, they have whole pages to themselves.
	 */
	intptr_t *bias;

	/* Writes the file's description, unless `into` is NULL. Returns its size. */
	size_t (*describe)(void *into);
	/* Zeroes what the compiler's runtime holds of this object, and lets it write again. */
	void (*reset)(void);
};

struct profk_counts {
	const uint64_t *live; /* where the code counts */
	uint64_t *fresh; /* a private copy, less what earlier calls returned */
	size_t count;
};

#pragma GCC visibility push(default)

void profk_counters_attach(const struct profk_counted *object);
void profk_counters_detach(const void *key);

/*
 * Hands counts to the compiler's writer, which must never see the live ones: it adds the counts
 * of earlier runs to whatever it is about to write. `count` is 0 for an unknown key.
 */
void profk_counters_collect(const void *key, struct profk_counts *counts);

/* Zeroes the live counters. Counts that were collected stay in the output directory. */
void profk_counters_discard(const void *key);

#pragma GCC visibility pop

#endif
