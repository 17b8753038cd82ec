// SPDX-License-Identifier: GPL-2.0
#include "audit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

#define MAX_SEGMENTS (1 << 20)
#define MAX_DEPTH 16
#define MAX_KINDS 32
/* Calls that began before the recording have no exit, which upsets the first period. */
#define SETTLING_EVENTS 10

struct segment {
	const struct profk_sync *sync;
	const uint64_t *words;
	const uint64_t *end;
	uint64_t events;
};

/* Of one thread, since its last gap. */
struct walk {
	uint64_t open[MAX_DEPTH]; /* 0 where the entry was not seen */
	uint32_t depth;
	uint64_t previous;
};

static struct segment segments[MAX_SEGMENTS];
static size_t segment_count;
static uint64_t successors[MAX_KINDS][2];

static bool is_record(uint64_t word)
{
	return word >> PROFK_EVENT_ADDRESS_SHIFT < PROFK_RECORD_TYPES;
}

static size_t words_of(uint64_t word)
{
	return 1 + (is_record(word) ? word & PROFK_RECORD_MAX_WORDS : 0);
}

static void find_segments(const struct profk_buffer *buffer)
{
	const uint64_t *end = (const uint64_t *)((const char *)buffer + buffer->used);
	struct segment *segment = NULL;

	CHECK(buffer->used <= buffer->chunk.pages * PROFK_PAGE_SIZE);
	for (const uint64_t *word = (const uint64_t *)(buffer + 1); word < end;) {
		const uint64_t *next = word + words_of(*word);

		CHECK(*word >> PROFK_EVENT_ADDRESS_SHIFT && next <= end);
		if (*word >> PROFK_EVENT_ADDRESS_SHIFT == PROFK_RECORD_SYNC) {
			CHECK(segment_count < MAX_SEGMENTS);
			segment = &segments[segment_count++];
			*segment = (struct segment){ (const void *)(word + 1), next };
		}
		CHECK(segment);
		segment->events += !is_record(*word);
		segment->end = next;
		word = next;
	}
}

static int by_thread_and_number(const void *left, const void *right)
{
	const struct profk_sync *a = ((const struct segment *)left)->sync;
	const struct profk_sync *b = ((const struct segment *)right)->sync;

	return (int)(a->thread_serial - b->thread_serial) ?: (int)(a->segment - b->segment);
}

static void check_successor(uint64_t previous, uint64_t event)
{
	size_t i = 0;

	while (successors[i][0] && successors[i][0] != previous)
		CHECK(++i < MAX_KINDS);
	CHECK(!successors[i][0] || successors[i][1] == event);
	successors[i][0] = previous;
	successors[i][1] = event;
}

static void walk_segment(struct walk *walk, const struct segment *segment, bool periodic)
{
	uint64_t left = segment->events;

	for (const uint64_t *word = segment->words; left; word += words_of(*word)) {
		const uint64_t address = *word >> PROFK_EVENT_ADDRESS_SHIFT;
		const uint64_t event = *word & ~(uint64_t)PROFK_EVENT_MAX_TICKS;

		if (is_record(*word))
			continue;

		const uint64_t number = segment->sync->event_number + segment->events - left--;

		if (*word & PROFK_EVENT_EXIT) {
			CHECK(walk->depth--);
			CHECK(!walk->open[walk->depth] || walk->open[walk->depth] == address);
		} else {
			CHECK(walk->depth < MAX_DEPTH);
			walk->open[walk->depth++] = address;
		}
		if (periodic && walk->previous && number >= SETTLING_EVENTS)
			check_successor(walk->previous, event);
		walk->previous = event;
	}
}

static void drop_void_event(struct segment *segment)
{
	const struct profk_sync *sync = segment->sync;

	if (segment + 1 < segments + segment_count && segment->events &&
	    segment[1].sync->thread_serial == sync->thread_serial &&
	    segment[1].sync->event_number == sync->event_number + segment->events - 1)
		segment->events--;
}

static void walk_segments(struct audit *audit, bool periodic)
{
	const bool paused = audit->header.flags & PROFK_PAUSED;
	struct walk walk = { 0 };

	for (struct segment *segment = segments; segment < segments + segment_count; segment++) {
		const struct profk_sync *sync = segment->sync;

		CHECK(sync->thread_serial < AUDIT_MAX_THREADS && sync->depth < MAX_DEPTH);

		struct audited_thread *thread = &audit->threads[sync->thread_serial];
		const bool gap = sync->event_number != thread->next_event;

		CHECK(sync->event_number >= thread->next_event);
		if (gap || !thread->tid || (paused && !walk.depth))
			walk = (struct walk){ .depth = sync->depth };
		CHECK(sync->depth == walk.depth);
		drop_void_event(segment);
		walk_segment(&walk, segment, periodic && !paused && sync->tid != audit->header.pid);
		thread->tid = sync->tid;
		thread->gaps += gap;
		thread->events += segment->events;
		thread->next_event = sync->event_number + segment->events;
	}
}

/* A stream's buffer can be both in the pool and saved; the pool's comes first, and counts. */
static bool is_in_pool(const char *bytes, const struct profk_buffer *saved)
{
	for (const struct profk_buffer *other = (const void *)bytes; other < saved;
	     other += other->chunk.pages * PROFK_PAGE_SIZE / sizeof(*other)) {
		if (other->chunk.type == PROFK_CHUNK_SAVED_BUFFER)
			break;
		if (other->chunk.type == PROFK_CHUNK_BUFFER && other->sequence == saved->sequence)
			return true;
	}
	return false;
}

struct audit audit_bytes(const char *bytes, size_t size, bool periodic)
{
	struct audit audit = { .header = *(const struct profk_header *)bytes };
	const struct profk_chunk *chunk;

	CHECK(audit.header.chunk.type == PROFK_CHUNK_HEADER);
	segment_count = 0;
	memset(successors, 0, sizeof(successors));
	for (size_t at = 0; at < size; at += (size_t)chunk->pages * PROFK_PAGE_SIZE) {
		const struct profk_thread *thread = (const void *)(bytes + at);

		chunk = &thread->chunk;
		CHECK(chunk->magic == PROFK_CHUNK_MAGIC && chunk->pages &&
		      chunk->pages <= (size - at) / PROFK_PAGE_SIZE);
		if (chunk->type == PROFK_CHUNK_THREAD && thread->status != PROFK_THREAD_FREE) {
			CHECK(thread->serial < AUDIT_MAX_THREADS);
			audit.threads[thread->serial].made =
				profk_state_events(thread->state, thread->count_base);
		} else if (chunk->type == PROFK_CHUNK_BUFFER ||
			   (chunk->type == PROFK_CHUNK_SAVED_BUFFER &&
			    !is_in_pool(bytes, (const void *)chunk))) {
			audit.buffers++;
			find_segments((const void *)chunk);
		}
	}
	qsort(segments, segment_count, sizeof(segments[0]), by_thread_and_number);
	walk_segments(&audit, periodic);
	return audit;
}

struct audit audit_file(const char *path, bool periodic)
{
	const int fd = open(path, O_RDONLY);
	const size_t size = lseek(fd, 0, SEEK_END);
	char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);

	CHECK(bytes != MAP_FAILED);

	const struct audit audit = audit_bytes(bytes, size, periodic);

	munmap(bytes, size);
	close(fd);
	return audit;
}
