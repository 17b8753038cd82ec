// SPDX-License-Identifier: MIT
#include "hook_cost.h"

#include "path_totals.h"

/* This share of the hooks may lie in paths that took less time than the cost allows. */
#define OUTLIER_SHARE 0.01

double hook_cost_ns(const struct recording *recording)
{
	const struct profk_header *header = recording->header;

	/* The measurement is of the fast path, and a threshold hides the calls that cost most. */
	if (header->flags & PROFK_WITHOUT_RSEQ || header->threshold_ns)
		return 0;
	return (double)header->hook_cost / PROFK_HOOK_COST_SCALE * 1e9 /
	       (double)recording->timebase.hz;
}

/*
 * A hook reads the TSC about halfway through. So a call's self time holds one hook's worth for
 * its own entry and exit, and one more for each call that it made.
 */
static uint64_t *count_hooks(const struct profile *tree)
{
	uint64_t *hooks = g_new0(uint64_t, tree->nodes->len);

	for (guint i = 0; i < tree->nodes->len; i++) {
		const struct node *node = tree->nodes->pdata[i];

		if (!node->parent)
			continue;
		hooks[i] += node->calls;
		hooks[node->parent->index] += node->calls;
	}
	return hooks;
}

/* The most that the hooks in one path's self time can have cost. */
struct ceiling {
	double ns_each;
	uint64_t hooks;
	guint root;
};

static int cheapest_first(const void *left, const void *right)
{
	const struct ceiling *a = left, *b = right;

	return (a->ns_each > b->ns_each) - (a->ns_each < b->ns_each);
}

/*
 * Returns the cost of a hook for each node. The library's measurement lasts microseconds, and can
 * be twice too high if the core is busy just then. Taking that out would erase the small functions,
 * so the cheapest paths of each group cap it.
 */
static double *costs_by_node(const struct profile *tree, const uint64_t *hooks)
{
	const guint count = tree->nodes->len;
	double *cost_ns = g_new0(double, count);
	g_autofree guint *roots = g_new0(guint, count);
	g_autofree double *outliers = g_new0(double, count);
	g_autoptr(GArray) ceilings = g_array_new(false, false, sizeof(struct ceiling));

	for (guint i = 0; i < count; i++) {
		const struct node *node = tree->nodes->pdata[i];

		roots[i] = node->parent ? roots[node->parent->index] : i;
		if (!node->parent) {
			cost_ns[i] = hook_cost_ns(((const struct group *)node)->recording);
		} else if (hooks[i]) {
			const struct ceiling ceiling = { (double)node->self_ns / (double)hooks[i],
							 hooks[i], roots[i] };

			g_array_append_val(ceilings, ceiling);
			outliers[roots[i]] += OUTLIER_SHARE * (double)hooks[i];
		}
	}
	g_array_sort(ceilings, cheapest_first);
	for (guint i = 0; i < ceilings->len; i++) {
		const struct ceiling *ceiling = &g_array_index(ceilings, struct ceiling, i);

		outliers[ceiling->root] -= (double)ceiling->hooks;
		if (outliers[ceiling->root] < 0)
			cost_ns[ceiling->root] = MIN(cost_ns[ceiling->root], ceiling->ns_each);
	}
	for (guint i = 0; i < count; i++)
		cost_ns[i] = cost_ns[roots[i]];
	return cost_ns;
}

static struct path *corrected_paths(const struct profile *tree)
{
	const guint count = tree->nodes->len;
	struct path *paths = g_new0(struct path, count);
	g_autofree uint64_t *hooks = count_hooks(tree);
	g_autofree double *cost_ns = costs_by_node(tree, hooks);

	for (guint i = count; i--;) {
		const struct node *node = tree->nodes->pdata[i];
		struct path *path = &paths[i];

		if (!node->parent)
			continue;

		struct path *parent = &paths[node->parent->index];
		const double in_hooks = cost_ns[i] * (double)hooks[i];

		path->function = node->function;
		path->calls = node->calls;
		path->self_ns = (uint64_t)MAX((double)node->self_ns - in_hooks, 0);
		path->total_ns += path->self_ns;
		path->next_sibling = parent->first_child;
		parent->first_child = path;
		parent->total_ns += path->total_ns;
	}
	return paths;
}

struct profile *profile_build_without_hooks(const struct profile_request *request,
					    GPtrArray *recordings, struct symbols *symbols,
					    const struct selection *selection)
{
	const struct profile_request as_tree = {
		.shape = PROFILE_TREE,
		.grouping = request->grouping == GROUP_ALL ? GROUP_BY_PROCESS : request->grouping,
		.workers = request->workers,
	};
	struct profile *tree = profile_build(&as_tree, recordings, symbols, selection);
	g_autofree struct path *paths = corrected_paths(tree);
	struct profile *profile = profile_new();
	const struct selection everything = { 0 };

	for (guint i = 0; i < tree->groups->len; i++) {
		const struct group *group = tree->groups->pdata[i];
		struct path *root = &paths[group->root.index];

		root->serial = group->serial;
		root->tid = group->tid;
		root->thread_name = group->name;
		profile_add_tree(profile, request, group->recording, root, symbols, &everything);
	}
	profile_total_roots(profile);
	profile_free(tree);
	return profile;
}
