/* SPDX-License-Identifier: MIT */
/* The structures that gcc 12 emits for libgcov. No installed header declares them. */
#ifndef PROFK_COUNTERS_LIBGCOV_H
#define PROFK_COUNTERS_LIBGCOV_H

#include "runtime.h"

struct gcov_array {
	uint32_t count;
	uint64_t *values;
};

struct gcov_function {
	const struct gcov_unit *owner; /* another unit, if the linker took that one's copy */
	uint32_t ident;
	uint32_t line_checksum;
	uint32_t graph_checksum;
	struct gcov_array arrays[]; /* one for each kind that the unit has; arcs come first */
};

/* Other versions of gcc agree on the first two fields only. */
struct gcov_unit {
	uint32_t version;
	struct gcov_unit *next;
	uint32_t stamp;
	uint32_t checksum;
	const char *path;
	void (*merge[PROFK_GCC_KINDS])(void); /* NULL for a kind that the unit lacks */
	uint32_t function_count;
	struct gcov_function **functions;
};

/* One for each ELF object. */
struct gcov_root {
	struct gcov_unit *units;
	unsigned int dumped : 1;
	struct gcov_root *next;
};

/* Lists the roots of all objects that bind to the same copy of this variable. */
struct gcov_master {
	uint32_t version;
	struct gcov_root *roots;
};

extern struct gcov_root __gcov_root HIDDEN;
extern struct gcov_master __gcov_master;

void __gcov_reset_int(void) HIDDEN;

#endif
