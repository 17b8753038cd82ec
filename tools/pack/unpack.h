/* SPDX-License-Identifier: MIT */
/* Turns a pack, which may be hostile, back into a directory. */
#ifndef PROFK_PACK_UNPACK_H
#define PROFK_PACK_UNPACK_H

#include "tools/source/source.h"

#define UNPACK_ERROR g_quark_from_static_string("unpack")

enum unpack_error {
	UNPACK_NOT_A_PACK,
	UNPACK_DAMAGED, /* what came before the damage has been unpacked */
	UNPACK_CANNOT_WRITE,
	UNPACK_TOO_LARGE,
};

/* Judges by its first bytes only. */
bool is_pack(struct source *source);

/*
 * Creates only regular files and directories below `target`. It follows no link there, and
 * overwrites nothing. It gives up after about `allowance` bytes; runs of zeros count for less.
 */
bool unpack(struct source *pack, const char *target, uint64_t allowance, GError **error);
/* How far the unpacking under way has got, or -1 if there is none. For any thread. */
double unpack_fraction(void *unused);

#endif
