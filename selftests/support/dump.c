// SPDX-License-Identifier: GPL-2.0
#include "dump.h"

#include <glib.h>

json_t *dump(const char *format, ...)
{
	va_list arguments;
	json_error_t error;

	va_start(arguments, format);
	char *words = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	char *text = must_run("profk-dump %s --format=json", words);
	json_t *rows = json_loads(text, 0, &error);

	if (!json_is_array(rows))
		fail_test("profk-dump %s printed no JSON array: %s\n%s", words, error.text, text);
	return rows;
}

long long number_of(const json_t *row, const char *field)
{
	json_t *value = json_object_get(row, field);

	if (!json_is_integer(value))
		fail_test("no integer '%s' in %s", field,
			  row ? json_dumps(row, 0) : "a missing row");
	return json_integer_value(value);
}

const char *text_of(const json_t *row, const char *field)
{
	json_t *value = json_object_get(row, field);

	if (!json_is_string(value))
		fail_test("no text '%s' in %s", field, row ? json_dumps(row, 0) : "a missing row");
	return json_string_value(value);
}

json_t *row_where(const json_t *rows, const char *field, const char *value)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		if (g_str_equal(text_of(json_array_get(rows, i), field), value))
			return json_array_get(rows, i);
	}
	fail_test("no row with %s '%s' in %s", field, value, json_dumps(rows, 0));
}

long long calls_of(const json_t *report, const char *function)
{
	long long calls = 0;

	for (size_t i = 0; i < json_array_size(report); i++) {
		if (g_str_equal(text_of(json_array_get(report, i), "function"), function))
			calls += number_of(json_array_get(report, i), "calls");
	}
	return calls;
}

char *frames_of(const json_t *stack)
{
	json_t *frames = json_object_get(stack, "frames");
	GString *joined = g_string_new("");

	if (!json_is_array(frames))
		fail_test("no frames in %s", stack ? json_dumps(stack, 0) : "a missing row");
	for (size_t i = 0; i < json_array_size(frames); i++)
		g_string_append_printf(joined, i ? " %s" : "%s",
				       text_of(json_array_get(frames, i), "function"));
	return joined->str;
}
