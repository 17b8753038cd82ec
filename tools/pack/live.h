/* SPDX-License-Identifier: MIT */
/* A running process reuses its buffers, so a plain copy of its file would mix their contents. */
#ifndef PROFK_PACK_LIVE_H
#define PROFK_PACK_LIVE_H

#include "tools/reader/recording.h"
#include "writer.h"

/* Appends a recording that holds the process's state at this moment. */
void pack_live_recording(struct pack_writer *writer, const struct recording *recording);

#endif
