/* SPDX-License-Identifier: MIT */
/* Finds the files of a build, and opens them with libdw. */
#ifndef PROFK_SYMBOLS_SEARCH_H
#define PROFK_SYMBOLS_SEARCH_H

#include <elfutils/libdwfl.h>
#include <glib.h>

#include "object.h"
#include "symbols.h"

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
	const struct whereabouts *where;
	char *shared_path; /* these two as in struct naming_files */
	char *shared_copy;
	Dwfl *session;
	Dwfl_Module *handle;
	GElf_Addr bias; /* libdw's addresses less the file's */
};

/* Returns NULL if no file of this build is found. `where` must outlive the module. */
struct module *module_open(const struct whereabouts *where);
void module_close(struct module *module);

/* The paths last as long as the module. */
struct naming_files module_files(const struct module *module);

#endif
