/* SPDX-License-Identifier: MIT */
/* Builds a profile from recordings, on all CPUs. */
#ifndef PROFK_MODEL_PROFILER_H
#define PROFK_MODEL_PROFILER_H

#include "profile.h"
#include "request.h"
#include "tools/reader/selection.h"

struct profile *profile_build(const struct profile_request *request, GPtrArray *recordings,
			      struct symbols *symbols, const struct selection *selection);

#endif
