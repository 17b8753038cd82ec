/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a process that records: its signals, forks, exec and exit. */
#ifndef PROFMOD_LIFECYCLE_H
#define PROFMOD_LIFECYCLE_H

#include "recording.h"

/* Makes a new recording live. Until it ends, it holds the probes and the module. */
int lifecycle_begin(struct recording *recording);
/* As PROFK_IOC_FINISH. */
int lifecycle_finish(struct recording *recording, unsigned long flags);

int lifecycle_init(void);
void lifecycle_exit(void);

#endif
