// SPDX-License-Identifier: MIT
#include "objects.h"

#include <dlfcn.h>
#include <link.h>
#include <linux/limits.h>
#include <profk/format.h>
#include <profk/object.h>
#include <string.h>
#include <sys/auxv.h>

#include "notes.h"
#include "syscall.h"

void profk_objects_note_all(void)
{
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
		union {
			struct profk_object_note note;
			char bytes[sizeof(struct profk_object_note) + PATH_MAX];
		} entry = { .bytes = { 0 } };
		struct dl_find_object found;

		if (_dl_find_object(map->l_ld ?: (void *)getauxval(AT_ENTRY), &found))
			continue;
		entry.note.start = (uintptr_t)found.dlfo_map_start;
		entry.note.end = (uintptr_t)found.dlfo_map_end;
		entry.note.bias = map->l_addr;
		if (map->l_name[0])
			strncpy(entry.note.path, map->l_name, PATH_MAX - 1);
		else
			raw_syscall(SYS_readlink, "/proc/self/exe", entry.note.path, PATH_MAX - 1);
		profk_note_add(PROFK_NOTE_OBJECT, &entry,
			       sizeof(entry.note) + strlen(entry.note.path) + 1);
	}
}
