// SPDX-License-Identifier: MIT
#include "live.h"

#include <sys/param.h>

static void append_padding(struct pack_writer *writer, size_t chunk_size)
{
	static const char zeros[PROFK_PAGE_SIZE];

	pack_writer_append(writer, zeros, roundup(chunk_size, PROFK_PAGE_SIZE) - chunk_size);
}

static struct profk_chunk chunk_head(enum profk_chunk_type type, size_t size)
{
	return (struct profk_chunk){ PROFK_CHUNK_MAGIC, type, howmany(size, PROFK_PAGE_SIZE) };
}

static void append_buffer(struct pack_writer *writer, const struct snapshot *snapshot,
			  const struct buffer *buffer)
{
	size_t bytes = buffer->word_count * sizeof(uint64_t);
	struct profk_buffer head = { .sequence = buffer->sequence, .used = sizeof(head) + bytes };

	head.chunk = chunk_head(PROFK_CHUNK_BUFFER, head.used);
	pack_writer_append(writer, &head, sizeof(head));
	if (buffer->copy)
		pack_writer_append(writer, buffer->copy, bytes);
	else
		pack_writer_append_source(writer, snapshot->source, buffer->offset, bytes);
	append_padding(writer, head.used);
}

static void append_stack(struct pack_writer *writer, const struct shadow_stack *stack)
{
	size_t size = sizeof(struct profk_thread) + stack->frame_count * sizeof(struct profk_frame);
	struct profk_thread head = {
		.chunk = chunk_head(PROFK_CHUNK_THREAD, size),
		.state = stack->events << 32 | stack->depth,
		.count_base = stack->events,
		.status = stack->live ? PROFK_THREAD_LIVE : PROFK_THREAD_ENDED,
		.serial = stack->serial,
		.tid = stack->tid,
		.capacity = stack->capacity,
		.logged_depth = { stack->logged_depth, stack->logged_depth },
	};

	memcpy(head.name, stack->name, sizeof(head.name));
	pack_writer_append(writer, &head, sizeof(head));
	for (uint32_t i = 0; i < stack->frame_count; i++) {
		struct profk_frame frame = { .function = stack->frames[i].address,
					     .entry_tsc = stack->frames[i].entry_tsc };

		pack_writer_append(writer, &frame, sizeof(frame));
	}
	append_padding(writer, size);
}

static void append_notes(struct pack_writer *writer, GArray *notes)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct profk_notes head = { 0 };
	static const uint8_t zeros[8];

	for (guint i = 0; i < notes->len; i++) {
		const struct note *note = &g_array_index(notes, struct note, i);
		struct profk_note raw = { note->type, note->size };

		g_byte_array_append(bytes, (const void *)&raw, sizeof(raw));
		g_byte_array_append(bytes, (const void *)note->payload, note->size);
		g_byte_array_append(bytes, zeros, -note->size % 8);
	}
	head.used = sizeof(head) + bytes->len;
	head.chunk = chunk_head(PROFK_CHUNK_NOTES, head.used);
	pack_writer_append(writer, &head, sizeof(head));
	pack_writer_append(writer, bytes->data, bytes->len);
	append_padding(writer, head.used);
}

void pack_live_recording(struct pack_writer *writer, const struct recording *recording)
{
	struct snapshot *snapshot = recording_snapshot(recording);
	struct profk_header header = snapshot->header;

	header.chunk.pages = 1;
	pack_writer_append(writer, &header, sizeof(header));
	append_padding(writer, sizeof(header));
	append_notes(writer, snapshot->notes);
	for (guint i = 0; i < snapshot->stacks->len; i++)
		append_stack(writer, &g_array_index(snapshot->stacks, struct shadow_stack, i));
	for (guint i = 0; i < snapshot->buffers->len; i++)
		append_buffer(writer, snapshot,
			      &g_array_index(snapshot->buffers, struct buffer, i));
	for (guint i = 0; i < snapshot->other_chunks->len; i++) {
		const struct chunk *chunk = &g_array_index(snapshot->other_chunks, struct chunk, i);

		pack_writer_append_source(writer, snapshot->source, chunk->offset, chunk->size);
		append_padding(writer, chunk->size);
	}
	snapshot_unref(snapshot);
}
