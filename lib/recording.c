// SPDX-License-Identifier: MIT
#include "recording.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>

#include "buffers.h"
#include "clock.h"
#include "counters.h"
#include "file.h"
#include "identity.h"
#include "notes.h"
#include "objects.h"
#include "settings.h"
#include "storage.h"
#include "syscall.h"
#include "threads.h"
#include "warn.h"

#define DEFAULT_POOL_BYTES (64ULL << 20)
#define DEFAULT_BUFFER_BYTES (256ULL << 10)
#define MIN_BUFFERS_PER_CPU 4
/* Under a size limit, buffers shrink so that the recording can have this many. */
#define MIN_BUFFERS_IN_LIMIT 32

/* Neither is wiped by a fork: a child must not take its parent's generation for its own. */
static uint64_t last_generation;
static uint32_t last_recording_pid;

static uint32_t count_cpus(void)
{
	uint64_t mask[MAX_CPUS / 64];
	const long bytes = raw_syscall(SYS_sched_getaffinity, 0, sizeof(mask), mask);

	return bytes > 0 ? CPU_COUNT_S(bytes, (cpu_set_t *)mask) : 1;
}

static uint32_t choose_buffer_size(const struct options *options)
{
	uint64_t size = DEFAULT_BUFFER_BYTES;

	if (options->buffer_size)
		return options->buffer_size;
	while (size > PROFK_PAGE_SIZE && size * MIN_BUFFERS_IN_LIMIT > profk_storage_limit())
		size /= 2;
	return size;
}

static uint32_t choose_buffer_count(const struct options *options, uint32_t size)
{
	return options->buffer_max ?:
		       MAX(DEFAULT_POOL_BYTES / size, MIN_BUFFERS_PER_CPU * count_cpus());
}

static const struct backend *open_backend(const struct options *options)
{
	if (options->backend == PROFK_BACKEND_MEMORY)
		return &profk_memory_backend;

	const int error = profk_file_create();

	if (!error)
		return &profk_file_backend;
	profk_warn(
		"cannot record into %s (%s): nothing is recorded; set output= in PROFK_OPTIONS to a directory that you can write",
		options->output, strerrordesc_np(-error));
	return NULL;
}

static struct profk_header *create_header(const struct options *options)
{
	const uint32_t buffer_size = choose_buffer_size(options);
	const uint32_t buffer_max = choose_buffer_count(options, buffer_size);
	const struct backend *backend = open_backend(options);

	if (!backend)
		return NULL;

	const int error = profk_storage_open(backend, (uint64_t)buffer_size * buffer_max);
	struct profk_header *header = error ? NULL : profk_storage_add_metadata(1);

	if (error)
		profk_warn(
			"no address space for %u buffers of %u bytes: nothing is recorded; lower buffer_max, or raise ulimit -v",
			buffer_max, buffer_size);
	if (!header) {
		profk_file_remove();
		return NULL;
	}
	header->version = PROFK_FORMAT_VERSION;
	header->backend = backend->id;
	header->mode = options->mode;
	header->buffer_size = buffer_size;
	header->buffer_max = buffer_max;
	header->threshold_ns = options->threshold_ns;
	return header;
}

static bool start(const struct options *options)
{
	struct profk_clock first_clock;

	/* The work between this reading and the next gives the first estimate of the frequency. */
	profk_clock_read(&first_clock);
	profk_storage_close();
	profk_file_close();

	struct profk_header *header = create_header(options);

	if (!header)
		return false;
	profk_identity_fill(header);
	header->flags = profk_clock_flags();
	if (last_recording_pid && last_recording_pid != header->pid)
		header->flags |= PROFK_FORKED;
	last_recording_pid = header->pid;
	header->first_clock = first_clock;
	STORE(profk_process.header, header);
	profk_clock_renew();
	publish_chunk(&header->chunk, PROFK_CHUNK_HEADER, 1);

	profk_notes_reset();
	profk_threads_reset();
	profk_buffers_reset();
	profk_identity_note();
	profk_objects_note_all();
	profk_counters_start();
	STORE(profk_process.generation, ++last_generation);
	return true;
}

void profk_recording_autostart(void)
{
	/* Survives a fork, so that a server's thousand children do not each repeat the warning. */
	static bool failed;
	const struct options *options = profk_settings();

	if (profk_process.header || profk_process.off)
		return;
	if (options->autostart && !failed)
		failed = !start(options);
	if (!profk_process.header)
		STORE(profk_process.off, true);
}

void profk_recording_set_end(uint32_t kind, int code)
{
	struct profk_header *header = LOAD(profk_process.header);

	if (!header || header->pid != raw_syscall(SYS_getpid))
		return;
	header->end_code = code;
	header->end_tsc = kind == PROFK_END_NONE ? 0 : read_tsc();
	STORE(header->end_kind, kind);
}
