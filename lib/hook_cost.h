/* SPDX-License-Identifier: MIT */
#ifndef PROFK_HOOK_COST_H
#define PROFK_HOOK_COST_H

#include <stdint.h>

/* Under the lock. The header's hook_cost, for the hooks' fast path on this machine. */
uint32_t profk_measure_hook_cost(void);

#endif
