// SPDX-License-Identifier: GPL-2.0
/* Built twice, with different names for the helper, it has the same code at the same offsets. */
#include "selftests/support/scenario.h"

#ifndef HELPER
#define HELPER plugin_helper
#endif

TRACED static int HELPER(int i)
{
	BARRIER();
	return i + 1;
}

TRACED int plugin_work(int i)
{
	return HELPER(i) + 1;
}
