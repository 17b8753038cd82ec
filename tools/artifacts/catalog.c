// SPDX-License-Identifier: MIT
#include "catalog.h"

#include <sys/stat.h>

GPtrArray *objects_of(const struct recording *recording)
{
	GPtrArray *objects = g_ptr_array_new_with_free_func((GDestroyNotify)object_free);
	GArray *notes = recording->snapshot->notes;

	for (guint i = 0; i < notes->len; i++) {
		const struct note *note = &g_array_index(notes, struct note, i);
		struct object *object = note->type == PROFK_NOTE_OBJECT ?
						object_parse(note->payload, note->size) :
						NULL;

		if (object)
			g_ptr_array_add(objects, object);
	}
	return objects;
}

char *file_beside(const char *directory, const char *relative)
{
	g_autofree char *path = directory ? g_build_filename(directory, relative, NULL) : NULL;
	struct stat status;

	/* A link that someone planted must not get another file packed or handed out. */
	if (!path || lstat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	return g_canonicalize_filename(path, NULL);
}

static void artifact_free(void *data)
{
	struct artifact *artifact = data;

	g_ptr_array_unref(artifact->loads);
	g_free(artifact->file);
	g_free(artifact);
}

static void add_load(GPtrArray *catalog, GHashTable *by_copy, struct object *object,
		     const char *directory)
{
	struct artifact *artifact = g_hash_table_lookup(by_copy, object->copy);

	if (!artifact) {
		artifact = g_new0(struct artifact, 1);
		artifact->loads = g_ptr_array_new_with_free_func((GDestroyNotify)object_free);
		artifact->object = object;
		g_ptr_array_add(catalog, artifact);
		g_hash_table_insert(by_copy, object->copy, artifact);
	}
	g_ptr_array_add(artifact->loads, object);
	if (!artifact->file) {
		artifact->file = file_beside(directory, object->copy);
		artifact->directory = artifact->file ? directory : NULL;
	}
}

GPtrArray *catalog_of(GPtrArray *recordings)
{
	GPtrArray *catalog = g_ptr_array_new_with_free_func(artifact_free);
	g_autoptr(GHashTable) by_copy = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < recordings->len; i++) {
		const struct recording *recording = recordings->pdata[i];
		gsize count;
		g_autoptr(GPtrArray) objects = objects_of(recording);
		g_autofree struct object **loads = (void *)g_ptr_array_steal(objects, &count);

		for (gsize load = 0; load < count; load++)
			add_load(catalog, by_copy, loads[load], recording->directory);
	}
	return catalog;
}
