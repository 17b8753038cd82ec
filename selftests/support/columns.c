// SPDX-License-Identifier: GPL-2.0
#include "columns.h"

#include <glib.h>

char *columns(const json_t *rows, const char *fields)
{
	char **names = g_strsplit(fields, " ", 0);
	GString *text = g_string_new("");

	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);

		for (char **name = names; *name; name++) {
			const json_t *value = json_object_get(row, *name);

			g_string_append(text, name != names ? ":" : i ? " " : "");
			if (json_is_integer(value))
				g_string_append_printf(text, "%lld", number_of(row, *name));
			else
				g_string_append(text,
						json_is_null(value) ? "-" : text_of(row, *name));
		}
	}
	return text->str;
}
