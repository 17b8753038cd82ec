/* SPDX-License-Identifier: MIT */
/* Compresses into a file. */
#ifndef PROFK_EXPORT_GZIP_H
#define PROFK_EXPORT_GZIP_H

#include <stdio.h>

struct gzip *gzip_begin(FILE *file);
void gzip_write(struct gzip *gzip, const void *data, size_t size);
void gzip_end(struct gzip *gzip);

#endif
