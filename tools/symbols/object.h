/* SPDX-License-Identifier: MIT */
/* One load of an ELF object, as its note tells it. */
#ifndef PROFK_SYMBOLS_OBJECT_H
#define PROFK_SYMBOLS_OBJECT_H

#include <profk/object.h>
#include <stddef.h>

struct object {
	char *path;
	const char *name; /* the last part of `path` */
	char *build_id; /* hex, or "" */
	char *key; /* the build-id, else the content hash, else a hash of path, size and time */
	/* Where these belong, from the recording's directory. Objects with one `copy` are one
	 * build. */
	char *copy;
	char *debug;
	struct profk_object_note *note;
};

/* Takes the payload of a PROFK_NOTE_OBJECT. Returns NULL if it is damaged. */
struct object *object_parse(const void *payload, size_t size);
void object_free(struct object *object);

/* Why the library made no copy, as a clause to be freed; NULL if it made one. */
char *object_why_not_copied(const struct object *object);

#endif
