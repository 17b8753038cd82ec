// SPDX-License-Identifier: GPL-2.0
/* Whatever the text, every option stays within its limits, and a refusal is one printable line. */
#include <assert.h>
#include <glib.h>

#include "options/table.h"

static void check_field(const struct options *options, const struct option_row *row)
{
	const void *field = (const char *)options + row->offset;

	if (row->type == OPTION_TEXT || row->type == OPTION_PATH) {
		assert(memchr(field, '\0', row->size));
	} else if (row->type == OPTION_CHOICE) {
		assert(*(const uint32_t *)field < g_strv_length((char **)row->choices));
	} else if (row->type != OPTION_SWITCH) {
		uint64_t value = *(const uint64_t *)field;

		assert(!value || (value >= row->minimum && value <= row->maximum));
		assert(!row->multiple || value % row->multiple == 0);
	}
}

/* A quoted value must mean just what it does as a flag. */
static void check_quoting(const char *value)
{
	g_auto(GStrv) pieces = g_strsplit(value, "'", -1);
	g_autofree char *doubled = g_strjoinv("''", pieces);
	g_autofree char *text = g_strdup_printf("output='%s'", doubled);
	struct options parsed = {}, set = {};
	int parse_result = options_parse(&parsed, text, NULL, 0);
	int set_result = options_set(&set, "output", value, NULL, 0);

	assert(parse_result == set_result && g_str_equal(parsed.output, set.output));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	struct options options;
	char error[100];
	int result;

	options_set_defaults(&options);
	result = options_parse(&options, text, error, sizeof(error));
	assert(!result == !error[0]);
	for (const char *c = error; *c; c++)
		assert(g_ascii_isprint(*c));
	for (const struct option_row *row = option_table; row->name; row++)
		check_field(&options, row);
	check_quoting(text);
	return 0;
}
