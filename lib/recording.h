/* SPDX-License-Identifier: MIT */
/* Starts a recording, and notes how its process ended. */
#ifndef PROFK_RECORDING_H
#define PROFK_RECORDING_H

#include <stdint.h>

/*
 * Under the lock. Starts this process's recording, unless it has one or is not to have one.
 * Hooks call it at their first event, so a process with nothing to record leaves no file.
 */
void profk_recording_autostart(void);

/* Safe in a signal handler, and in a vfork child, where it does nothing. */
void profk_recording_set_end(uint32_t kind, int code);

#endif
