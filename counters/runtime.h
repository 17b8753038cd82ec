/* SPDX-License-Identifier: MIT */
/* What the runtimes for both compilers need of the object that they are linked into. */
#ifndef PROFK_COUNTERS_RUNTIME_H
#define PROFK_COUNTERS_RUNTIME_H

#include <profk/counted.h>
#include <profk/counters.h>

#define HIDDEN __attribute__((visibility("hidden")))

/* After gcc's units have registered, at priority 100, and before the program's constructors. */
#define RUNS_AT_LOAD(function) \
	static void (*at_load)(void) __attribute__((used, section(".init_array.00101"))) = function

/* After every destructor, and so after the compiler's writer. */
#define RUNS_AT_UNLOAD(function)                                                             \
	static void (*at_unload)(void) __attribute__((used, section(".fini_array.00000"))) = \
		function

/* Weak, because a linker script may leave the header unmapped. */
extern const char __ehdr_start[] HIDDEN __attribute__((weak));

struct description {
	char *start; /* NULL while only measuring */
	size_t size;
};

static inline void append(struct description *description, const void *data, size_t size)
{
	if (description->start)
		__builtin_memcpy(description->start + description->size, data, size);
	description->size += size;
}

#endif
