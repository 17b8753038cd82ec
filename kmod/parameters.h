/* SPDX-License-Identifier: GPL-2.0 */
/* The administrator's settings. They can change at any moment: read each one once. */
#ifndef PROFMOD_PARAMETERS_H
#define PROFMOD_PARAMETERS_H

#include <linux/types.h>

struct parameters {
	unsigned int max_kill_delay_ms;
	unsigned int max_user_mib;
	unsigned int max_user_recordings;
	unsigned int retention_s;
	unsigned int exit_wait_ms;
	bool defer_confined;
};

extern struct parameters parameters;

#define parameter(name) READ_ONCE(parameters.name)

void parameters_init(void);

#endif
