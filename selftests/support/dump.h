/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what profk-dump prints. A missing row or field ends the test as failed. */
#ifndef SELFTESTS_DUMP_H
#define SELFTESTS_DUMP_H

#include <jansson.h>

#include "shell.h"

/* Runs "profk-dump ARGUMENTS --format=json", and returns the array. */
PRINTF_LIKE json_t *dump(const char *format, ...);

long long number_of(const json_t *row, const char *field);
const char *text_of(const json_t *row, const char *field);

/* The first row whose text `field` equals `value`. */
json_t *row_where(const json_t *rows, const char *field, const char *value);

/* Summed over the rows of a report; 0 for a function that is not there. */
long long calls_of(const json_t *report, const char *function);

/* The functions of one row of `stacks`, innermost first, joined by spaces. */
char *frames_of(const json_t *stack);

#endif
