/* SPDX-License-Identifier: MIT */
/* Encodes gcc 12's file of counts. */
#ifndef PROFK_COUNTERS_GCDA_H
#define PROFK_COUNTERS_GCDA_H

#include "units.h"

GString *gcda_encode(const struct unit *unit);

#endif
