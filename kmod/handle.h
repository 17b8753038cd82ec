/* SPDX-License-Identifier: GPL-2.0 */
/* A descriptor for one recording. */
#ifndef PROFMOD_HANDLE_H
#define PROFMOD_HANDLE_H

#include "recording.h"

/* The file takes a reference of its own. */
struct file *handle_create(struct recording *recording, bool writable);

#endif
