/* SPDX-License-Identifier: GPL-2.0 */
/* Checks a recording word by word, from the format's header alone. It aborts at the first fault. */
#ifndef SELFTESTS_AUDIT_H
#define SELFTESTS_AUDIT_H

#include <profk/format.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AUDIT_MAX_THREADS 16

struct audited_thread {
	uint32_t tid;
	uint32_t gaps; /* one before its first event counts */
	uint64_t events;
	uint64_t next_event; /* the number after that of its last one */
	uint64_t made; /* as its chunk says */
};

struct audit {
	struct profk_header header;
	uint32_t buffers;
	struct audited_thread threads[AUDIT_MAX_THREADS]; /* by serial */
};

/*
 * Each exit must match its entry, and each sync record the events before it. In the threads other
 * than the main one, if they are `periodic`, an event must always be followed by the same one.
 */
struct audit audit_bytes(const char *bytes, size_t size, bool periodic);
struct audit audit_file(const char *path, bool periodic);

#endif
