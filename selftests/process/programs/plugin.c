// SPDX-License-Identifier: GPL-2.0
#include "selftests/support/scenario.h"

LEAF(in_plugin)

void plugin_main(void)
{
	for (int i = 0; i < 100; i++)
		in_plugin();
	BARRIER();
}
