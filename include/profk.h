/* SPDX-License-Identifier: MIT */
/* profk's C API. Functions return 0 or a negative errno. */
#ifndef PROFK_H
#define PROFK_H

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Zeroes the coverage and PGO counters of every loaded object. Counts that the compiler's runtime
 * has already written stay in the output directory, as they do in its own files.
 */
int profk_reset_counters(void);

#ifdef __cplusplus
}
#endif

#endif
