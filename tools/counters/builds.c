// SPDX-License-Identifier: MIT
#include "builds.h"

#include <profk/counters.h>
#include <string.h>

bool counters_damaged(GError **error, const char *how)
{
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "it is damaged (%s)", how);
	return false;
}

static guint hash_build(gconstpointer data)
{
	const struct counted_build *build = data;

	return g_str_hash(build->build_id) ^ g_bytes_hash(build->description);
}

static gboolean same_build(gconstpointer first, gconstpointer second)
{
	const struct counted_build *a = first, *b = second;

	return a->format == b->format && a->count == b->count &&
	       g_str_equal(a->build_id, b->build_id) &&
	       g_bytes_equal(a->description, b->description);
}

static void free_build(gpointer data)
{
	struct counted_build *build = data;

	g_free(build->object);
	g_free(build->build_id);
	g_bytes_unref(build->description);
	g_free(build->sums);
	g_free(build);
}

struct counted_builds *counted_builds_new(void)
{
	struct counted_builds *builds = g_new(struct counted_builds, 1);

	builds->all = g_ptr_array_new_with_free_func(free_build);
	builds->index = g_hash_table_new(hash_build, same_build);
	return builds;
}

void counted_builds_free(struct counted_builds *builds)
{
	g_hash_table_unref(builds->index);
	g_ptr_array_unref(builds->all);
	g_free(builds);
}

static bool check_header(const struct profk_counters_header *header, size_t size, GError **error)
{
	if (header->magic != PROFK_COUNTERS_MAGIC)
		return counters_damaged(error, "not a counter file");
	if (header->version != PROFK_COUNTERS_VERSION ||
	    (header->format != PROFK_COUNTERS_LLVM && header->format != PROFK_COUNTERS_GCC)) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			    "version %u of format %u is unknown; use a newer profk-dump",
			    header->version, header->format);
		return false;
	}
	if (header->counters_offset > size ||
	    header->counter_count > (size - header->counters_offset) / sizeof(uint64_t))
		return counters_damaged(error, "cut short");
	if (header->counters_offset < sizeof(*header) ||
	    header->counters_offset % sizeof(uint64_t) ||
	    header->description_size > header->counters_offset - sizeof(*header) ||
	    header->build_id_size > sizeof(header->build_id))
		return counters_damaged(error, "impossible sizes");
	return true;
}

static struct counted_build *find_build(struct counted_builds *builds,
					const struct profk_counters_header *header,
					const void *description)
{
	struct counted_build *build = g_new0(struct counted_build, 1), *known;
	GString *build_id = g_string_new(NULL);

	for (uint32_t i = 0; i < header->build_id_size; i++)
		g_string_append_printf(build_id, "%02x", header->build_id[i]);
	build->format = header->format;
	build->object = g_strndup(header->object, sizeof(header->object));
	build->build_id = g_string_free(build_id, FALSE);
	build->description = g_bytes_new(description, header->description_size);
	build->count = header->counter_count;

	known = g_hash_table_lookup(builds->index, build);
	if (known) {
		free_build(build);
		return known;
	}
	build->sums = g_new0(uint64_t, build->count);
	g_ptr_array_add(builds->all, build);
	g_hash_table_add(builds->index, build);
	return build;
}

bool counted_builds_add(struct counted_builds *builds, const void *file, size_t size,
			GError **error)
{
	struct profk_counters_header header;
	struct counted_build *build;
	const uint64_t *counters;

	/* Its process is creating it, or died doing so, before any count went there. */
	if (!size ||
	    (size >= sizeof(header) && !__atomic_load_n((const uint64_t *)file, __ATOMIC_ACQUIRE)))
		return true;
	if (size < sizeof(header))
		return counters_damaged(error, "cut short");
	memcpy(&header, file, sizeof(header));
	if (!check_header(&header, size, error))
		return false;

	build = find_build(builds, &header, (const char *)file + sizeof(header));
	counters = (const uint64_t *)file + header.counters_offset / sizeof(uint64_t);
	for (size_t i = 0; i < build->count; i++)
		build->sums[i] += __atomic_load_n(&counters[i], __ATOMIC_RELAXED);
	build->runs += header.runs;
	build->latest_ns = MAX(build->latest_ns, header.created_ns);
	return true;
}
