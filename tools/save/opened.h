/* SPDX-License-Identifier: MIT */
/* Copies a recording that the reader has opened. */
#ifndef PROFK_SAVE_OPENED_H
#define PROFK_SAVE_OPENED_H

#include "copy.h"
#include "tools/reader/recording.h"

struct original original_of(const struct recording *recording);

#endif
