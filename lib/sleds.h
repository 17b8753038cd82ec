/* SPDX-License-Identifier: MIT */
/* Turns clang's XRay sleds into calls of the hooks, and back, while threads run them. */
#ifndef PROFK_SLEDS_H
#define PROFK_SLEDS_H

#include "objects.h"

/* Under the lock, while the object stays loaded. Warns once if code cannot be written. */
void profk_sleds_switch(struct object *object, bool on);

#endif
