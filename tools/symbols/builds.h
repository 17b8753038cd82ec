/* SPDX-License-Identifier: MIT */
/* What an address space needs of `struct symbols`: one build for all the loads of an object. */
#ifndef PROFK_SYMBOLS_BUILDS_H
#define PROFK_SYMBOLS_BUILDS_H

#include "object.h"
#include "symbols.h"

struct build;

/* Takes over `object`. Reads no file. */
struct build *symbols_add_build(struct symbols *symbols, struct object *object,
				const char *directory);

/* Sets `import` to the function's linkage name if the address is only a PLT entry for it. */
const struct function *symbols_function_at(struct symbols *symbols, struct build *build,
					   uint64_t address, const char **import);
/* Returns NULL if the build does not export that function. */
const struct function *symbols_export(struct symbols *symbols, struct build *build,
				      const char *name);
/* For an address that no object held. */
const struct function *symbols_stray(struct symbols *symbols, uint64_t address);

#endif
