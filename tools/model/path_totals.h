/* SPDX-License-Identifier: MIT */
/* Builds the same profiles from a mode=profile recording that profiler.c builds from events. */
#ifndef PROFK_MODEL_PATH_TOTALS_H
#define PROFK_MODEL_PATH_TOTALS_H

#include "profiler.h"

/* As a replay does, it takes the time of outermost calls from the self time of their root. */
void profile_add_paths(struct profile *profile, const struct profile_request *request,
		       struct recording *recording, struct symbols *symbols,
		       const struct selection *selection);

#endif
