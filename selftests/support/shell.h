/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs commands as a user would. The first one that a test runs moves it into a fresh directory
 * under build/scratch. Commands find the built tools on PATH, the tree in $SOURCE_ROOT and
 * build/ in $BUILD_ROOT. Each test is a process of its own, so nothing here is ever freed.
 */
#ifndef SELFTESTS_SHELL_H
#define SELFTESTS_SHELL_H

#include <sys/types.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

struct outcome {
	int status; /* as a shell reports it: the exit code, or 128 + the signal */
	char *out;
	char *err;
};

void enter_scratch_directory(void);

/* Runs a bash command line, with pipefail. */
PRINTF_LIKE struct outcome run(const char *format, ...);

/* Returns the command's standard output. Ends the test as failed unless its status is 0. */
PRINTF_LIKE char *must_run(const char *format, ...);

/* Starts one command in the background and returns its pid, for the caller to signal and reap. */
PRINTF_LIKE pid_t start(const char *format, ...);

/* Returns the status of a started command, as in struct outcome. */
int reap(pid_t pid);

/* Ends the test as failed if the file does not appear within 25 seconds. */
void wait_for_file(const char *path);

/*
 * Runs a compiler command, with "-o FILE" added, in selftests/. Returns the path of FILE.
 * The result is kept until the next `make check`, so emulated guests never have to compile.
 */
PRINTF_LIKE char *compile(const char *format, ...);

PRINTF_LIKE __attribute__((noreturn)) void fail_test(const char *format, ...);

#endif
