// SPDX-License-Identifier: GPL-2.0
#include "recorded.h"

#include <glib.h>

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *join_sorted(GPtrArray *lines)
{
	g_ptr_array_sort(lines, compare_lines);
	g_ptr_array_add(lines, "");
	g_ptr_array_add(lines, NULL);
	return g_strjoinv("\n", (char **)lines->pdata);
}

char *call_tree(const char *arguments)
{
	json_t *rows = dump("report --tree %s", arguments);
	GPtrArray *paths = g_ptr_array_new();
	GPtrArray *lines = g_ptr_array_new();
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		const int depth = (int)number_of(row, "depth");
		const char *function = text_of(row, "function");

		g_ptr_array_set_size(paths, depth);
		g_ptr_array_add(paths,
				depth ? g_strjoin(">", paths->pdata[depth - 1], function, NULL) :
					g_strdup(function));
		g_ptr_array_add(lines, g_strdup_printf("%s %lld", (char *)paths->pdata[depth],
						       number_of(row, "calls")));
	}
	return join_sorted(lines);
}

void expect_tree_of(const char *arguments, const char **lines)
{
	GPtrArray *wanted = g_ptr_array_new();

	while (*lines)
		g_ptr_array_add(wanted, (char *)*lines++);

	const char *expected = join_sorted(wanted);
	const char *found = call_tree(arguments);

	if (!g_str_equal(expected, found))
		fail_test("expected the tree\n%sbut found\n%s", expected, found);
}

json_t *only_process(void)
{
	json_t *processes = dump("info --all");

	if (json_array_size(processes) != 1)
		fail_test("expected one process, but found %s", json_dumps(processes, 0));
	return json_array_get(processes, 0);
}

const char *end_of(const json_t *process)
{
	return text_of(json_object_get(process, "end"), "kind");
}

long scaled(long count)
{
	const long slowness = strtol(getenv("SLOWNESS") ?: "1", NULL, 10);

	return (count + slowness - 1) / slowness;
}
