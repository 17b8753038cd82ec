/* SPDX-License-Identifier: MIT */
/* Writes a pack to a stream, whose errors are the caller's to check. */
#ifndef PROFK_PACK_WRITER_H
#define PROFK_PACK_WRITER_H

#include <stdio.h>

#include "tools/source/source.h"

struct pack_writer;

struct pack_writer *pack_writer_new(FILE *out);
/* `events` says that the file is a recording. It affects only how well it compresses. */
void pack_writer_begin_file(struct pack_writer *writer, const char *name, bool events);
void pack_writer_append(struct pack_writer *writer, const void *data, size_t size);
/* Returns false if it cannot read all of the source. */
bool pack_writer_append_source(struct pack_writer *writer, struct source *source);
/* Before compression. For any thread. */
uint64_t pack_writer_bytes_taken(const struct pack_writer *writer);
/* Ends the pack, and frees the writer. */
void pack_writer_finish(struct pack_writer *writer);

#endif
