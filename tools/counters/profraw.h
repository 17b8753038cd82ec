/* SPDX-License-Identifier: MIT */
/* Encodes LLVM's raw profile, in the version of the compiler that built the object. */
#ifndef PROFK_COUNTERS_PROFRAW_H
#define PROFK_COUNTERS_PROFRAW_H

#include "builds.h"

struct profraw {
	GString *bytes;
	unsigned int version;
	bool lacks_bitmaps; /* the build measures MC/DC, whose bitmaps are not live */
};

/* On success the caller frees `profile->bytes`. */
bool profraw_encode(const struct counted_build *build, struct profraw *profile, GError **error);

#endif
