/* SPDX-License-Identifier: GPL-2.0 */
/* The sender's side of a deferred SIGKILL. */
#ifndef PROFMOD_INTERCEPT_H
#define PROFMOD_INTERCEPT_H

#include "recording.h"

/* Sets the kill delay of a live recording, and holds the system call probes for it. */
int intercept_listen(struct recording *recording, u64 delay_ns);
/* As PROFK_IOC_GRANT_DELAY. */
int intercept_grant(pid_t pid, u64 delay_ns);
/* After the recording's end. Does not sleep. */
void intercept_forget(struct recording *recording);

int intercept_init(void);
void intercept_exit(void);

#endif
