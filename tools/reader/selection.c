// SPDX-License-Identifier: MIT
#include "selection.h"

static bool lists_number(char *const *list, uint32_t number)
{
	char text[16];

	g_snprintf(text, sizeof(text), "%u", number);
	return g_strv_contains((const char *const *)list, text);
}

/* GLib's patterns are for valid UTF-8 only; unlike fnmatch(), they leave operator[] alone. */
static bool text_matches(const char *text, const char *pattern)
{
	g_autofree char *valid_text = g_utf8_make_valid(text, -1);
	g_autofree char *valid_pattern = g_utf8_make_valid(pattern, -1);

	return g_pattern_match_simple(valid_pattern, valid_text);
}

bool function_matches(const struct function *function, const char *pattern)
{
	g_autofree char *any_instance = g_strconcat(pattern, "<*>", NULL);
	g_autofree char *any_tag = g_strconcat(pattern, "[abi:*", NULL);

	return text_matches(function->name, pattern) ||
	       text_matches(function->short_name, pattern) ||
	       text_matches(function->short_name, any_instance) ||
	       text_matches(function->short_name, any_tag) ||
	       g_str_equal(function->linkage_name, pattern);
}

bool selection_has_process(const struct selection *selection, const struct recording *recording)
{
	if (selection->pids && !lists_number(selection->pids, recording->header->pid))
		return false;
	return !selection->ranks ||
	       (recording->rank &&
		g_strv_contains((const char *const *)selection->ranks, recording->rank));
}

bool selection_has_thread(const struct selection *selection, uint32_t tid, const char *name)
{
	if (!selection->threads || lists_number(selection->threads, tid))
		return true;
	for (char **pattern = selection->threads; *pattern; pattern++) {
		if (text_matches(name, *pattern))
			return true;
	}
	return false;
}

bool selection_has_function(const struct selection *selection, const struct function *function)
{
	if (!selection->functions)
		return true;
	for (char **pattern = selection->functions; *pattern; pattern++) {
		if (function_matches(function, *pattern))
			return true;
	}
	return false;
}

bool selection_needs_times(const struct selection *selection)
{
	return selection->min_duration_ns || selection->since_ns || selection->until_ns ||
	       selection->last_ns;
}

bool selection_cuts_calls(const struct selection *selection)
{
	return selection->functions || selection_needs_times(selection);
}
