// SPDX-License-Identifier: MIT
#include "snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <x86intrin.h>

#include "chunks.h"
#include "order.h"

struct walk {
	struct snapshot *snapshot;
	GArray *chunks;
	uint64_t offset;
	uint64_t junk_from; /* 0 unless the walk is looking for the next chunk */
};

static bool is_zero_page(struct source *source, uint64_t offset)
{
	static const char zeros[PROFK_PAGE_SIZE];
	char page[PROFK_PAGE_SIZE];

	return !memcmp(page, zeros, source_read(source, page, sizeof(page), offset));
}

static void end_junk(struct walk *walk)
{
	/* A running process fills a chunk before it stores the magic. */
	if (walk->junk_from && !walk->snapshot->running)
		note_damage(walk->snapshot, "bytes %" PRIu64 " to %" PRIu64 " are unreadable",
			    walk->junk_from, walk->offset);
	walk->junk_from = 0;
}

/* So does one that is then killed, but such a chunk has its type and length. */
static bool is_unfinished(const struct profk_chunk *head)
{
	return !head->magic && head->type && head->type <= PROFK_CHUNK_PATHS && head->pages;
}

static bool has_magic(struct source *source, uint64_t offset)
{
	uint64_t magic = 0;

	source_read(source, &magic, sizeof(magic), offset);
	return magic == PROFK_CHUNK_MAGIC;
}

/* A damaged length must not swallow the chunks that follow. */
static uint64_t true_size(struct source *source, uint64_t offset, uint64_t size, uint64_t end)
{
	if (offset + size == end || has_magic(source, offset + size))
		return size;
	for (uint64_t at = PROFK_PAGE_SIZE; at < size && offset + at < end; at += PROFK_PAGE_SIZE) {
		if (has_magic(source, offset + at))
			return at;
	}
	return size;
}

static bool pool_has_sequence_of(struct walk *walk, const struct chunk *saved)
{
	struct profk_buffer cut = { 0 }, pooled = { 0 };

	source_read(walk->snapshot->source, &cut, sizeof(cut), saved->offset);
	for (guint i = 0; i < walk->chunks->len; i++) {
		const struct chunk *chunk = &g_array_index(walk->chunks, struct chunk, i);

		if (chunk->type != PROFK_CHUNK_BUFFER)
			continue;
		source_read(walk->snapshot->source, &pooled, sizeof(pooled), chunk->offset);
		if (pooled.sequence == cut.sequence)
			return true;
	}
	return false;
}

static void add_chunk(struct walk *walk, const struct profk_chunk *head, uint64_t end)
{
	struct snapshot *snapshot = walk->snapshot;
	uint64_t size = true_size(snapshot->source, walk->offset,
				  (uint64_t)head->pages * PROFK_PAGE_SIZE, end);
	struct chunk chunk = { head->type, walk->offset, MIN(size, end - walk->offset) };

	if (chunk.size < size && !snapshot->running &&
	    !(chunk.type == PROFK_CHUNK_SAVED_BUFFER && pool_has_sequence_of(walk, &chunk)))
		note_damage(snapshot, "it is truncated at byte %" PRIu64, end);
	g_array_append_val(walk->chunks, chunk);
	walk->offset += size;
}

static GArray *find_chunks(struct snapshot *snapshot)
{
	struct walk walk = { snapshot, g_array_new(false, false, sizeof(struct chunk)), 0, 0 };
	uint64_t end = source_size(snapshot->source);

	while (walk.offset < end) {
		struct profk_chunk head = { 0 };

		source_read(snapshot->source, &head, sizeof(head), walk.offset);
		if (head.magic == PROFK_CHUNK_MAGIC && head.pages) {
			end_junk(&walk);
			add_chunk(&walk, &head, end);
			continue;
		}
		if (!walk.junk_from && !is_unfinished(&head) &&
		    !is_zero_page(snapshot->source, walk.offset))
			walk.junk_from = walk.offset;
		walk.offset = MIN(walk.offset + PROFK_PAGE_SIZE, end);
	}
	end_junk(&walk);
	return walk.chunks;
}

static void read_pool(struct snapshot *snapshot, GArray *chunks)
{
	for (guint i = 0; i < chunks->len; i++) {
		const struct chunk *chunk = &g_array_index(chunks, struct chunk, i);

		if (chunk->type == PROFK_CHUNK_BUFFER)
			read_buffer_chunk(snapshot, chunk);
	}
}

static void read_all_but_pool(struct snapshot *snapshot, GArray *chunks)
{
	for (guint i = 0; i < chunks->len; i++) {
		const struct chunk *chunk = &g_array_index(chunks, struct chunk, i);

		if (chunk->type == PROFK_CHUNK_KERNEL)
			source_read(snapshot->source, &snapshot->kernel, sizeof(snapshot->kernel),
				    chunk->offset);
		if (chunk->type == PROFK_CHUNK_NOTES)
			read_notes_chunk(snapshot, chunk);
		else if (chunk->type == PROFK_CHUNK_THREAD)
			read_thread_chunk(snapshot, chunk);
		else if (chunk->type == PROFK_CHUNK_SAVED_BUFFER)
			read_buffer_chunk(snapshot, chunk);
		else if (chunk->type != PROFK_CHUNK_BUFFER && chunk->type != PROFK_CHUNK_HEADER)
			g_array_append_val(snapshot->other_chunks, *chunk);
	}
}

static int by_serial(const void *left, const void *right)
{
	const struct shadow_stack *a = left, *b = right;

	return ORDER(a->serial, b->serial);
}

static int by_serial_then_largest(const void *left, const void *right)
{
	const struct shadow_stack *a = left, *b = right;

	return by_serial(a, b) ?: ORDER(b->capacity, a->capacity);
}

static void settle_stacks(struct snapshot *snapshot)
{
	struct shadow_stack *stacks = (struct shadow_stack *)snapshot->stacks->data;
	guint kept = 0;

	g_array_sort(snapshot->stacks, by_serial_then_largest);
	snapshot->events_made = snapshot->header.retired_events;
	for (guint i = 0; i < snapshot->stacks->len; i++) {
		if (kept && stacks[i].serial == stacks[kept - 1].serial) {
			g_free(stacks[i].frames);
			continue;
		}
		snapshot->events_made += stacks[i].events;
		stacks[kept++] = stacks[i];
	}
	g_array_set_size(snapshot->stacks, kept);
}

/* Of two with one sequence the pool's counts, unless truncation took the end of it. */
static int by_sequence_then_best(const void *left, const void *right)
{
	const struct buffer *a = left, *b = right;

	return ORDER(a->sequence, b->sequence)		 ?:
		       ORDER(a->cut_short, b->cut_short) ?:
							   ORDER(a->saved, b->saved);
}

static int by_first_tsc(const void *left, const void *right)
{
	const struct buffer *a = left, *b = right;

	return ORDER(a->first_tsc, b->first_tsc) ?: ORDER(a->sequence, b->sequence);
}

static void settle_buffers(struct snapshot *snapshot)
{
	struct buffer *buffers = (struct buffer *)snapshot->buffers->data;
	uint64_t previous = 0;
	guint kept = 0;

	g_array_sort(snapshot->buffers, by_sequence_then_best);
	for (guint i = 0; i < snapshot->buffers->len; i++) {
		struct buffer buffer = buffers[i];
		bool repeated = buffer.sequence == previous;

		if (snapshot->kernel.flags & PROFK_KERNEL_FROZEN && buffer.saved &&
		    buffer.sequence > snapshot->header.last_sequence)
			continue;

		if (buffer.sequence > previous + 1 && !header_keeps_all(&snapshot->header))
			snapshot->whole_from_tsc = buffer.word_count ? buffer.first_tsc : 0;
		previous = buffer.sequence;
		if (repeated || !buffer.word_count) {
			g_free(buffer.copy);
			continue;
		}
		snapshot->words += buffer.word_count;
		buffers[kept++] = buffer;
	}
	g_array_set_size(snapshot->buffers, kept);
	g_array_sort(snapshot->buffers, by_first_tsc);
}

struct snapshot *snapshot_take(struct source *source, const struct profk_header *header,
			       enum snapshot_kind kind)
{
	struct snapshot *snapshot = g_atomic_rc_box_new0(struct snapshot);
	bool running = kind != SNAPSHOT_OF_DEAD;

	snapshot->source = source;
	snapshot->header = *header;
	snapshot->notes = g_array_new(false, false, sizeof(struct note));
	snapshot->stacks = g_array_new(false, false, sizeof(struct shadow_stack));
	snapshot->buffers = g_array_new(false, false, sizeof(struct buffer));
	snapshot->other_chunks = g_array_new(false, false, sizeof(struct chunk));
	snapshot->damage = g_ptr_array_new_with_free_func(g_free);
	snapshot->running = running;
	snapshot->taken_tsc = running ? __rdtsc() : 0;

	if (header->flags & PROFK_IN_MODULE)
		note_damage(
			snapshot,
			"its events are in profmod.ko on %s, if they have not been dropped; 'profk-dump list' there shows them",
			header->host);

	GArray *chunks = find_chunks(snapshot);

	if (kind != SNAPSHOT_OF_RUNNING_WITHOUT_EVENTS)
		read_pool(snapshot, chunks);
	/* What left the pool before it was copied has been saved by now. */
	if (kind == SNAPSHOT_OF_RUNNING) {
		g_array_unref(chunks);
		chunks = find_chunks(snapshot);
	}
	read_all_but_pool(snapshot, chunks);
	g_array_unref(chunks);
	settle_stacks(snapshot);
	settle_buffers(snapshot);
	return snapshot;
}

struct snapshot *snapshot_ref(struct snapshot *snapshot)
{
	return g_atomic_rc_box_acquire(snapshot);
}

static void snapshot_clear(void *data)
{
	struct snapshot *snapshot = data;

	for (guint i = 0; i < snapshot->notes->len; i++)
		g_free(g_array_index(snapshot->notes, struct note, i).payload);
	for (guint i = 0; i < snapshot->stacks->len; i++)
		g_free(g_array_index(snapshot->stacks, struct shadow_stack, i).frames);
	for (guint i = 0; i < snapshot->buffers->len; i++)
		g_free(g_array_index(snapshot->buffers, struct buffer, i).copy);
	g_array_unref(snapshot->notes);
	g_array_unref(snapshot->stacks);
	g_array_unref(snapshot->buffers);
	g_array_unref(snapshot->other_chunks);
	g_ptr_array_unref(snapshot->damage);
}

void snapshot_unref(struct snapshot *snapshot)
{
	g_atomic_rc_box_release_full(snapshot, snapshot_clear);
}

const struct note *snapshot_find_note(const struct snapshot *snapshot, uint32_t type)
{
	for (guint i = 0; i < snapshot->notes->len; i++) {
		const struct note *note = &g_array_index(snapshot->notes, struct note, i);

		if (note->type == type)
			return note;
	}
	return NULL;
}

const struct shadow_stack *snapshot_find_stack(const struct snapshot *snapshot, uint32_t serial)
{
	struct shadow_stack key = { .serial = serial };

	if (!snapshot->stacks->len)
		return NULL;
	return bsearch(&key, snapshot->stacks->data, snapshot->stacks->len, sizeof(key), by_serial);
}
