// SPDX-License-Identifier: MIT
#include "search.h"

#include <elfutils/libdwelf.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "elf_file.h"

struct search {
	char **directories;
	GHashTable *files; /* build-id or "" -> GPtrArray of paths */
};

struct search *search_new(const char *const *directories)
{
	struct search *search = g_new0(struct search, 1);

	search->directories = g_strdupv((char **)directories);
	return search;
}

void search_free(struct search *search)
{
	g_strfreev(search->directories);
	g_clear_pointer(&search->files, g_hash_table_unref);
	g_free(search);
}

static void index_file(struct search *search, const char *path)
{
	g_autofree char *build_id = elf_file_build_id(path);

	if (!build_id)
		return;
	if (!g_hash_table_contains(search->files, build_id))
		g_hash_table_insert(search->files, g_strdup(build_id),
				    g_ptr_array_new_with_free_func(g_free));
	g_ptr_array_add(g_hash_table_lookup(search->files, build_id), g_strdup(path));
}

static GPtrArray *files_with_build_id(struct search *search, const char *build_id)
{
	if (!search->directories || !*search->directories)
		return NULL;
	if (!search->files) {
		FTS *walk = fts_open(search->directories,
				     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);

		search->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						      (GDestroyNotify)g_ptr_array_unref);
		for (FTSENT *entry; walk && (entry = fts_read(walk));)
			index_file(search, entry->fts_path);
		g_clear_pointer(&walk, fts_close);
	}
	return g_hash_table_lookup(search->files, build_id);
}

/* Every path that may hold a file of the build, most trusted first. */
static GPtrArray *candidates(const struct whereabouts *where, gboolean with_search)
{
	const struct object *object = where->object;
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	GHashTableIter each;
	void *text;

	g_hash_table_iter_init(&each, where->directories);
	while (g_hash_table_iter_next(&each, &text, NULL)) {
		g_ptr_array_add(paths, g_build_filename(text, object->copy, NULL));
		g_ptr_array_add(paths, g_build_filename(text, object->debug, NULL));
	}
	g_hash_table_iter_init(&each, where->paths);
	while (g_hash_table_iter_next(&each, &text, NULL))
		g_ptr_array_add(paths, g_strdup(text));

	GPtrArray *found =
		with_search ? files_with_build_id(where->search, object->build_id) : NULL;

	for (guint i = 0; found && i < found->len; i++)
		g_ptr_array_add(paths, g_strdup(found->pdata[i]));
	return paths;
}

/* Opens the first file of the build that has `section`, or any file of it if that is NULL. */
static int open_candidate(const struct whereabouts *where, const char *section, char **name)
{
	for (int with_search = 0; with_search < 2; with_search++) {
		g_autoptr(GPtrArray) paths = candidates(where, with_search);

		for (guint i = 0; i < paths->len; i++) {
			const char *path = paths->pdata[i];

			if (elf_file_matches(path, where->object) &&
			    (!section || elf_file_has_section(path, section))) {
				*name = strdup(path);
				return open_regular_file(path);
			}
		}
	}
	return -1;
}

/* libdw gives no path for what debuginfod fetched, but a pack needs one. */
static int with_path(int fd, char **path)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);

	if (fd >= 0 && !*path)
		*path = realpath(link, NULL);
	return fd;
}

static int find_elf(Dwfl_Module *handle, void **data, const char *name, Dwarf_Addr base,
		    char **path, Elf **elf)
{
	const struct whereabouts *where = ((struct module *)*data)->where;
	int fd = open_candidate(where, NULL, path);

	if (fd >= 0 || !*where->object->build_id)
		return fd;
	/* These two look in /usr/lib/debug, and ask the servers in $DEBUGINFOD_URLS. */
	fd = dwfl_build_id_find_elf(handle, data, name, base, path, elf);
	if (fd < 0 && !*elf)
		fd = dwfl_standard_find_debuginfo(handle, data, name, base, NULL, NULL, 0, path);
	return with_path(fd, path);
}

/* libdw checks the build-id or, without one, the checksum in .gnu_debuglink. */
static int follow_debuglink(Dwfl_Module *handle, void **data, const char *link, GElf_Word checksum,
			    char **path)
{
	const struct whereabouts *where = ((struct module *)*data)->where;
	g_autoptr(GPtrArray) neighbours = candidates(where, !*where->object->build_id);
	int fd = -1;

	for (guint i = 0; fd < 0 && i < neighbours->len; i++) {
		g_autofree char *neighbour = g_canonicalize_filename(neighbours->pdata[i], NULL);
		gboolean packed = g_str_has_suffix(neighbour, where->object->copy);

		fd = dwfl_standard_find_debuginfo(handle, data, NULL, 0, neighbour,
						  packed ? PROFK_ARTIFACT_DEBUG : link, checksum,
						  path);
	}
	return fd;
}

/* A relative link starts at the file that has it, which for a copy is where the original lay. */
static GPtrArray *shared_candidates(const struct module *module, const char *file, const char *link,
				    const char *build_id)
{
	g_autoptr(GList) directories = g_hash_table_get_keys(module->where->directories);
	g_autoptr(GList) holders = g_hash_table_get_keys(module->where->paths);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	const GPtrArray *found = files_with_build_id(module->where->search, build_id);

	for (const GList *each = directories; each; each = each->next)
		g_ptr_array_add(paths, g_build_filename(each->data, module->shared_copy, NULL));
	holders = g_list_prepend(holders, (char *)(file ?: "."));
	for (const GList *each = holders; each; each = each->next) {
		g_autofree char *directory = g_path_get_dirname(each->data);

		g_ptr_array_add(paths, g_path_is_absolute(link) ?
					       g_strdup(link) :
					       g_build_filename(directory, link, NULL));
	}
	for (guint i = 0; found && i < found->len; i++)
		g_ptr_array_add(paths, g_strdup(found->pdata[i]));
	return paths;
}

static int open_shared_part(struct module *module, const char *file, char **path)
{
	Dwarf_Addr bias;
	const char *link;
	const void *bytes;
	const ssize_t size = dwelf_dwarf_gnu_debugaltlink(
		dwfl_module_getdwarf(module->handle, &bias), &link, &bytes);

	if (size <= 0)
		return -1;

	g_autofree char *build_id = build_id_text(bytes, MIN(size, PROFK_BUILD_ID_MAX));

	module->shared_copy =
		g_build_filename(PROFK_ARTIFACTS, build_id, PROFK_ARTIFACT_DEBUG, NULL);

	g_autoptr(GPtrArray) paths = shared_candidates(module, file, link, build_id);

	for (guint i = 0; i < paths->len; i++) {
		g_autofree char *found = elf_file_build_id(paths->pdata[i]);

		if (!g_strcmp0(found, build_id)) {
			*path = strdup(paths->pdata[i]);
			return open_regular_file(*path);
		}
	}
	return -1;
}

static int find_debuginfo(Dwfl_Module *handle, void **data, const char *name, Dwarf_Addr base,
			  const char *file, const char *link, GElf_Word checksum, char **path)
{
	const struct whereabouts *where = ((struct module *)*data)->where;
	Dwarf_Addr dwarf_bias;
	int fd = -1;

	/* Once libdw has the debug file, it calls again for the part that dwz moved out of it. */
	dwfl_module_info(handle, NULL, NULL, NULL, &dwarf_bias, NULL, NULL, NULL);
	if (dwarf_bias != (Dwarf_Addr)-1) {
		struct module *module = *data;

		fd = open_shared_part(module, file, path);
		if (fd < 0)
			fd = with_path(dwfl_standard_find_debuginfo(handle, data, name, base, file,
								    link, checksum, path),
				       path);
		module->shared_path = fd < 0 ? NULL : g_strdup(*path);
		return fd;
	}
	if (*where->object->build_id)
		fd = open_candidate(where, ".debug_info", path);
	if (fd < 0 && (link || *where->object->build_id))
		fd = follow_debuglink(handle, data, link, checksum, path);
	if (fd < 0 && *where->object->build_id)
		fd = open_candidate(where, ".symtab", path);
	return with_path(fd, path);
}

struct module *module_open(const struct whereabouts *where)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = find_elf,
		.find_debuginfo = find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	const struct profk_object_note *note = where->object->note;
	struct module *module = g_new0(struct module, 1);
	void **data;

	module->session = dwfl_begin(&callbacks);
	module->handle = dwfl_report_module(module->session, where->object->name, 0, 1ULL << 47);
	if (!module->handle)
		g_error("libdw: %s", dwfl_errmsg(-1));
	dwfl_module_info(module->handle, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = module;
	module->where = where;
	if (note->build_id_size)
		dwfl_module_report_build_id(module->handle, note->build_id, note->build_id_size, 0);
	dwfl_report_end(module->session, NULL, NULL);
	if (dwfl_module_getelf(module->handle, &module->bias))
		return module;
	module_close(module);
	return NULL;
}

struct naming_files module_files(const struct module *module)
{
	struct naming_files files;
	Dwarf_Addr bias;

	/* libdw looks for the debug files only when it needs them. */
	dwfl_module_getdwarf(module->handle, &bias);
	dwfl_module_info(module->handle, NULL, NULL, NULL, NULL, NULL, &files.main, &files.debug);
	files.shared = module->shared_copy ? module->shared_path : NULL;
	files.shared_copy = module->shared_copy;
	return files;
}

void module_close(struct module *module)
{
	dwfl_end(module->session);
	g_free(module->shared_path);
	g_free(module->shared_copy);
	g_free(module);
}
