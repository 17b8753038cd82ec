/* SPDX-License-Identifier: MIT */
/* profk's C API. Functions return 0 or a negative errno. */
#ifndef PROFK_H
#define PROFK_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Starts a new recording. `options` has the syntax of PROFK_OPTIONS and overrides it; it may be
 * NULL. -EALREADY: one is running or paused. -EINVAL: a bad option, named on standard error.
 */
int profk_start(const char *options);

/* Returns once no thread writes. The buffers stay readable until the next start or reset. */
int profk_stop(void);

/* A pause ends every open call, so the time until the resume counts for none of them. */
int profk_pause(void);
int profk_resume(void);

/* Forgets all that was recorded, and goes on. After a stop, frees the buffers and keeps the file.
 */
int profk_reset(void);

/*
 * Zeroes the coverage and PGO counters of every loaded object. Counts that the compiler's runtime
 * has already written stay in the output directory, as they do in its own files.
 */
int profk_reset_counters(void);

/*
 * For a custom loader, before it runs the code: names and preserves the 64-bit ELF file whose
 * `size` bytes are at `image`. `base` is where the loader put the file's address 0. The image may
 * be freed on return. It takes the place of any other at that base. Fails with -ENOEXEC if it is
 * not ELF; a copy that cannot be written is no failure, and `profk-dump info` reports it.
 */
int profk_add_image(const char *name, const void *image, size_t size, const void *base);
/* Once its code will run no more. Fails with -ENOENT if no image has that base. */
int profk_remove_image(const void *base);

#ifdef __cplusplus
}
#endif

#endif
