// SPDX-License-Identifier: MIT
#include "object.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "elf_file.h"

static void derive_names(struct object *object)
{
	const struct profk_object_note *note = object->note;
	const char *slash = strrchr(object->path, '/');
	g_autofree char *hash = note->flags & PROFK_OBJECT_HASHED ?
					g_strdup_printf("%016llx%016llx", note->content_hash[0],
							note->content_hash[1]) :
					g_strdup("");
	gboolean variant = note->build_id_size && *hash;

	object->name = slash ? slash + 1 : object->path;
	object->build_id = build_id_text(note->build_id, note->build_id_size);
	if (note->build_id_size || *hash) {
		object->key = g_strdup(note->build_id_size ? object->build_id : hash);
	} else {
		g_autofree char *facts = g_strdup_printf("%llu %llu %s", note->file_size,
							 note->file_mtime_ns, object->path);

		object->key = g_compute_checksum_for_string(G_CHECKSUM_SHA1, facts, -1);
	}
	object->copy = g_strconcat(PROFK_ARTIFACTS "/", object->key, "/" PROFK_ARTIFACT_OBJECT,
				   variant ? "-" : NULL, hash, NULL);
	object->debug = g_build_filename(PROFK_ARTIFACTS, object->key, PROFK_ARTIFACT_DEBUG, NULL);
}

struct object *object_parse(const void *payload, size_t size)
{
	if (size <= sizeof(struct profk_object_note))
		return NULL;

	g_autofree struct profk_object_note *note = g_memdup2(payload, size);

	if (!memchr(note->path, 0, size - sizeof(*note)) ||
	    note->build_id_size > PROFK_BUILD_ID_MAX || note->start > note->end)
		return NULL;

	struct object *object = g_new0(struct object, 1);

	object->note = g_steal_pointer(&note);
	object->path = object->note->path;
	derive_names(object);
	return object;
}

void object_free(struct object *object)
{
	g_free(object->build_id);
	g_free(object->key);
	g_free(object->copy);
	g_free(object->debug);
	g_free(object->note);
	g_free(object);
}

char *object_why_not_copied(const struct object *object)
{
	int error = (int)object->note->copy_errno;

	switch (object->note->copy_status) {
	case PROFK_COPY_DONE:
		return NULL;
	case PROFK_COPY_UNWANTED:
		return g_strdup("preserving was off");
	case PROFK_COPY_PACKAGED:
		return g_strdup("preserve=auto leaves system files out");
	case PROFK_COPY_PENDING:
		return g_strdup("the process did not finish the copy");
	case PROFK_COPY_UNREADABLE:
		return error == ESTALE ? g_strdup("the original changed before it could be read") :
					 g_strdup_printf("the original could not be read (%s)",
							 g_strerror(error));
	case PROFK_COPY_UNWRITABLE:
		return g_strdup_printf("the copy could not be written (%s)", g_strerror(error));
	default:
		return g_strdup("of a cause that only a later profk-dump knows");
	}
}
