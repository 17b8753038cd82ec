/* SPDX-License-Identifier: MIT */
/* Describes an object from the loader's entry for it. */
#ifndef PROFK_OBJECTS_MAP_H
#define PROFK_OBJECTS_MAP_H

#include <link.h>

#include "objects.h"

/* Under the lock; takes none of the loader's. Returns NULL for want of memory. */
struct object *profk_object_from_map(const struct link_map *map);

#endif
