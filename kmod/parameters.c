// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/moduleparam.h>

#include "parameters.h"

#define UNSET UINT_MAX

struct parameters parameters = {
	.max_kill_delay_ms = 30000,
	.max_user_mib = UNSET,
	.max_user_recordings = 4096,
	.retention_s = 3600,
	.exit_wait_ms = 500,
};

module_param_named(max_kill_delay_ms, parameters.max_kill_delay_ms, uint, 0644);
MODULE_PARM_DESC(max_kill_delay_ms, "The longest that a SIGKILL may wait; 0 defers none");
module_param_named(max_user_mib, parameters.max_user_mib, uint, 0644);
MODULE_PARM_DESC(max_user_mib, "Memory for one user's recordings (default: a quarter of all)");
module_param_named(max_user_recordings, parameters.max_user_recordings, uint, 0644);
MODULE_PARM_DESC(max_user_recordings, "Recordings that one user may have, live or retained");
module_param_named(retention_s, parameters.retention_s, uint, 0644);
MODULE_PARM_DESC(retention_s, "How long a recording that could not be written is kept");
module_param_named(exit_wait_ms, parameters.exit_wait_ms, uint, 0644);
MODULE_PARM_DESC(exit_wait_ms, "How long an exit or exec waits for its recording to be written");
module_param_named(defer_confined, parameters.defer_confined, bool, 0644);
MODULE_PARM_DESC(defer_confined, "The security policy allows SIGKILL wherever it allows signal 0");

void __init parameters_init(void)
{
	if (parameters.max_user_mib == UNSET)
		parameters.max_user_mib = totalram_pages() / 4 >> (20 - PAGE_SHIFT);
}
