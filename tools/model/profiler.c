// SPDX-License-Identifier: MIT
#include "profiler.h"

#include "path_totals.h"
#include "tools/reader/parallel.h"
#include "tools/reader/passage.h"
#include "tools/reader/paths.h"

#define ROWS_PER_PAGE 32

/* A node of a flat profile, as one thread sees it. */
struct row {
	struct node *node;
	uint64_t open_calls; /* only the outermost adds to the total */
};

/* One for each worker. A call's `data` is its node in a tree, and otherwise its row. */
struct profiler {
	struct profile_request request;
	struct profile *profile;
	struct node uncounted_node;
	struct row uncounted; /* for calls that have no bearing on the focus */
	const struct function *no_caller;
	GHashTable *in_focus; /* whether each function is */
};

struct profiled_thread {
	struct group *group;
	struct row root;
	/* By the index of the function. In pages, since most threads call few of them. */
	struct row **pages;
	size_t page_count;
	GHashTable *pieces; /* the time so far of each span that goes on, by function; or NULL */
};

static void on_thread_begin(void *context, struct thread *thread)
{
	struct profiler *profiler = context;
	enum profile_grouping grouping = profiler->request.grouping;
	struct profiled_thread *profiled = g_new0(struct profiled_thread, 1);

	profiled->group =
		profile_group(profiler->profile, grouping == GROUP_ALL ? NULL : thread->recording,
			      grouping == GROUP_BY_THREAD ? thread->serial : 0);
	profiled->root.node = &profiled->group->root;
	thread->calls[-1].data = &profiled->root;
	if (profiler->request.shape == PROFILE_TREE)
		thread->calls[-1].data = profiled->root.node;
	thread->data = profiled;
}

static void on_thread_end(void *context, struct thread *thread)
{
	struct profiler *profiler = context;
	struct profiled_thread *profiled = thread->data;

	if (profiler->request.grouping == GROUP_BY_THREAD) {
		profiled->group->tid = thread->tid;
		memcpy(profiled->group->name, thread->name, sizeof(thread->name));
	}
	for (size_t i = 0; i < profiled->page_count; i++)
		g_free(profiled->pages[i]);
	g_free(profiled->pages);
	g_clear_pointer(&profiled->pieces, g_hash_table_unref);
	g_free(profiled);
}

/* A span has one duration, however many pieces it comes in. */
static void time_piece(struct profiled_thread *profiled, struct node *node, const struct call *call,
		       uint64_t ns)
{
	void *earlier_ns = NULL;

	if (!profiled->pieces)
		profiled->pieces = g_hash_table_new(NULL, NULL);
	if (call->flags & CALL_ENTRY_UNSEEN &&
	    !(call->flags & CALL_LATER_PIECE &&
	      g_hash_table_steal_extended(profiled->pieces, call->function, NULL, &earlier_ns)))
		return;
	ns += GPOINTER_TO_SIZE(earlier_ns);
	if (call->flags & CALL_GOES_ON)
		g_hash_table_insert(profiled->pieces, (void *)call->function, GSIZE_TO_POINTER(ns));
	else if (!(call->flags & CALL_EXIT_UNSEEN))
		durations_add(&node->durations, ns);
}

/* Self time is a difference of sums, so parts of a recording can be added up in any order. */
G_ALWAYS_INLINE static inline void count_call(const struct profiler *profiler,
					      struct thread *thread, const struct call *call,
					      struct node *node, uint64_t ns)
{
	uint32_t flags = call->flags;

	node->self_ns += ns;
	if (G_LIKELY(!flags)) {
		node->calls++;
		if (profiler->request.durations)
			durations_add(&node->durations, ns);
		return;
	}
	node->calls += !(flags & CALL_ENTRY_UNSEEN);
	if (!profiler->request.durations)
		return;
	if (flags & (CALL_LATER_PIECE | CALL_GOES_ON))
		time_piece(thread->data, node, call, ns);
	else if (!(flags & (CALL_ENTRY_UNSEEN | CALL_EXIT_UNSEEN)))
		durations_add(&node->durations, ns);
}

static void enter_path(void *context, struct thread *thread G_GNUC_UNUSED, struct call *call)
{
	struct profiler *profiler = context;

	call->data = profile_child(profiler->profile, call[-1].data, call->function);
}

static void exit_path(void *context, struct thread *thread, struct call *call, uint64_t end_ns)
{
	struct node *node = call->data;
	uint64_t ns = end_ns - call->start_ns;

	node->total_ns += ns;
	node->parent->self_ns -= ns;
	count_call(context, thread, call, node, ns);
}

G_GNUC_NO_INLINE static struct row *add_row(struct profiler *profiler,
					    struct profiled_thread *profiled,
					    const struct function *function)
{
	size_t page = function->index / ROWS_PER_PAGE;

	if (page >= profiled->page_count)
		profiled->pages = g_renew(struct row *, profiled->pages, page + 1);
	while (page >= profiled->page_count)
		profiled->pages[profiled->page_count++] = NULL;
	if (!profiled->pages[page])
		profiled->pages[page] = g_new0(struct row, ROWS_PER_PAGE);

	struct row *row = &profiled->pages[page][function->index % ROWS_PER_PAGE];

	row->node = profile_child(profiler->profile, profiled->root.node, function);
	return row;
}

static inline struct row *row_of(struct profiler *profiler, struct thread *thread,
				 const struct function *function)
{
	struct profiled_thread *profiled = thread->data;
	size_t page = function->index / ROWS_PER_PAGE, index = function->index % ROWS_PER_PAGE;

	if (G_LIKELY(page < profiled->page_count && profiled->pages[page] &&
		     profiled->pages[page][index].node))
		return &profiled->pages[page][index];
	return add_row(profiler, profiled, function);
}

static inline void open_row(struct call *call, struct row *row)
{
	call->data = row;
	row->open_calls++;
}

G_ALWAYS_INLINE static inline void enter_flat(void *context, struct thread *thread,
					      struct call *call)
{
	open_row(call, row_of(context, thread, call->function));
}

G_ALWAYS_INLINE static inline void exit_flat(void *context, struct thread *thread,
					     struct call *call, uint64_t end_ns)
{
	struct row *row = call->data, *caller = call[-1].data;
	uint64_t ns = end_ns - call->start_ns;

	row->node->total_ns += ns * !--row->open_calls;
	caller->node->self_ns -= ns;
	count_call(context, thread, call, row->node, ns);
}

static void play_flat(void *context, const struct passage *passage)
{
	passage_play(passage, context, enter_flat, exit_flat);
}

static bool is_in_focus(struct profiler *profiler, const struct function *function)
{
	void *known;

	if (!function)
		return false;
	if (!g_hash_table_lookup_extended(profiler->in_focus, function, NULL, &known)) {
		known = GINT_TO_POINTER(function_matches(function, profiler->request.focus));
		g_hash_table_insert(profiler->in_focus, (void *)function, known);
	}
	return known;
}

static void enter_by_caller(void *context, struct thread *thread, struct call *call)
{
	struct profiler *profiler = context;

	open_row(call, is_in_focus(profiler, call->function) ?
			       row_of(profiler, thread, call[-1].function ?: profiler->no_caller) :
			       &profiler->uncounted);
}

static void enter_callee(void *context, struct thread *thread, struct call *call)
{
	struct profiler *profiler = context;

	open_row(call, is_in_focus(profiler, call[-1].function) ?
			       row_of(profiler, thread, call->function) :
			       &profiler->uncounted);
}

static struct visitor visitor_for(enum profile_shape shape)
{
	static void (*const enters[])(void *, struct thread *, struct call *) = {
		[PROFILE_FLAT] = enter_flat,
		[PROFILE_TREE] = enter_path,
		[PROFILE_CALLERS] = enter_by_caller,
		[PROFILE_CALLEES] = enter_callee,
	};

	return (struct visitor){
		.thread_begin = on_thread_begin,
		.enter = enters[shape],
		.exit = shape == PROFILE_TREE ? exit_path : exit_flat,
		.thread_end = on_thread_end,
		.play = shape == PROFILE_FLAT ? play_flat : NULL,
	};
}

static struct profiler *profiler_new(const struct profile_request *request, struct symbols *symbols)
{
	struct profiler *profiler = g_new0(struct profiler, 1);

	profiler->request = *request;
	profiler->profile = profile_new();
	profiler->uncounted.node = &profiler->uncounted_node;
	profiler->no_caller = request->focus ? symbols_label(symbols, "(no caller)") : NULL;
	profiler->in_focus = g_hash_table_new(NULL, NULL);
	return profiler;
}

/* Returns its profile. */
static struct profile *profiler_finish(struct profiler *profiler)
{
	struct profile *profile = profiler->profile;

	durations_clear(&profiler->uncounted_node.durations);
	g_hash_table_unref(profiler->in_focus);
	g_free(profiler);
	return profile;
}

struct path_target {
	struct profile *profile;
	const struct profile_request *request;
	struct symbols *symbols;
	const struct selection *selection;
};

static void add_paths(void *context, const struct recording *recording, const struct path *root)
{
	const struct path_target *target = context;

	profile_add_tree(target->profile, target->request, recording, root, target->symbols,
			 target->selection);
}

struct profile *profile_build(const struct profile_request *request, GPtrArray *recordings,
			      struct symbols *symbols, const struct selection *selection)
{
	g_autoptr(GPtrArray) profilers = g_ptr_array_new();
	struct visitor visitor = visitor_for(request->shape);

	for (unsigned int i = 0; i < MAX(request->workers, 1); i++)
		g_ptr_array_add(profilers, profiler_new(request, symbols));
	replay_in_parallel(recordings, symbols, selection, &visitor, profilers);

	struct profile *profile = profiler_finish(profilers->pdata[0]);

	for (guint i = 1; i < profilers->len; i++) {
		struct profile *part = profiler_finish(profilers->pdata[i]);

		profile_merge(profile, part);
		profile_free(part);
	}
	for (guint i = 0; i < recordings->len; i++) {
		if (recording_has_paths(recordings->pdata[i]))
			paths_visit(recordings->pdata[i], symbols, selection, add_paths,
				    &(struct path_target){ profile, request, symbols, selection });
	}
	profile_total_roots(profile);
	return profile;
}
