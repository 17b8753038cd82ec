/* SPDX-License-Identifier: MIT */
/* Finds the files of a build, and opens them with libdw. */
#ifndef PROFK_SYMBOLS_SEARCH_H
#define PROFK_SYMBOLS_SEARCH_H

#include <elfutils/libdwfl.h>
#include <glib.h>

#include "object.h"

/* The ELF files under the --symbols directories. They are scanned once, and only if needed. */
struct search;

struct search *search_new(const char *const *directories);
void search_free(struct search *search);

/* What the recordings say about where one build may be found. */
struct whereabouts {
	struct search *search;
	const struct object *object;
	GHashTable *directories; /* of the recordings that loaded it */
	GHashTable *paths; /* that it was loaded from */
};

struct module {
	Dwfl *session;
	Dwfl_Module *handle;
	GElf_Addr bias; /* libdw's addresses less the file's */
};

/* Returns NULL if no file of this build is found. `where` must outlive the module. */
struct module *module_open(struct whereabouts *where);
void module_close(struct module *module);

/* Sets the paths of its two files, to be freed. Either may be NULL. */
void module_files(const struct module *module, char **main_file, char **debug_file);

#endif
