/* SPDX-License-Identifier: MIT */
/* Finds a program and becomes it, with the exit statuses of a shell. */
#ifndef PROFK_LAUNCH_EXECUTE_H
#define PROFK_LAUNCH_EXECUTE_H

enum launch_status {
	STATUS_USAGE = 2,
	STATUS_CANNOT_PREPARE = 125,
	STATUS_CANNOT_EXECUTE = 126,
	STATUS_NOT_FOUND = 127,
};

/* Returns the file that a shell would run for `name`, or ends the command. */
const char *find_program(const char *name);

__attribute__((noreturn)) void execute(const char *path, const char *const *arguments);

#endif
