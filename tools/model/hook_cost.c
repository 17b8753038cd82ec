// SPDX-License-Identifier: MIT
#include "hook_cost.h"

#include "path_totals.h"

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
static struct path *corrected_paths(const struct profile *tree)
{
	const guint count = tree->nodes->len;
	struct path *paths = g_new0(struct path, count);
	g_autofree uint64_t *hooks = g_new0(uint64_t, count);
	g_autofree double *cost_ns = g_new0(double, count);

	for (guint i = 0; i < count; i++) {
		const struct node *node = tree->nodes->pdata[i];

		cost_ns[i] = node->parent ? cost_ns[node->parent->index] :
					    hook_cost_ns(((const struct group *)node)->recording);
	}
	for (guint i = count; i--;) {
		const struct node *node = tree->nodes->pdata[i];
		struct path *path = &paths[i];

		if (!node->parent)
			continue;

		struct path *parent = &paths[node->parent->index];
		const double in_hooks = cost_ns[i] * (double)(hooks[i] + node->calls);

		path->function = node->function;
		path->calls = node->calls;
		path->self_ns = (uint64_t)MAX((double)node->self_ns - in_hooks, 0);
		path->total_ns += path->self_ns;
		path->next_sibling = parent->first_child;
		parent->first_child = path;
		parent->total_ns += path->total_ns;
		hooks[node->parent->index] += node->calls;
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
