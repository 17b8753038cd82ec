/* SPDX-License-Identifier: MIT */
/*
 * Lays copies out for other tools:
 *   KEY/NAME             the file, under its own name
 *   lib/NAME             a link, for gdb's solib-search-path
 *   root/ORIGINAL-PATH   a link, for perf's --symfs
 *   .build-id/xx/yyyy    a link, for perf's --buildid-dir and for debug directories
 * Where builds share a name, the link leads to the one that was loaded last.
 */
#ifndef PROFK_ARTIFACTS_EXTRACT_H
#define PROFK_ARTIFACTS_EXTRACT_H

#include "catalog.h"

/* Returns the path of the extracted file, to be freed, or NULL if it has no copy. Fails loudly. */
char *extract_artifact(const struct artifact *artifact, const char *target);

#endif
