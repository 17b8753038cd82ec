// SPDX-License-Identifier: GPL-2.0
/* Uses the C API under mode=profile, and writes the buffers to standard output. */
#include <profk.h>

#include "selftests/support/scenario.h"

LEAF(before)
LEAF(while_paused)
LEAF(after)

TRACED static void work(void)
{
	before();
	CHECK(!profk_snapshot("early"));
	CHECK(!profk_pause());
	while_paused();
	CHECK(!profk_resume());
	CHECK(!profk_span_begin("span"));
	after();
	CHECK(!profk_mark("mark") && !profk_span_end("span"));
	BARRIER();
}

UNTRACED static int write_out(const void *data, size_t size, void *unused)
{
	return fwrite(data, size, 1, stdout) != 1;
}

int main(void)
{
	work();
	CHECK(!profk_stop() && !profk_process_buffers(write_out, NULL));
	return 0;
}
