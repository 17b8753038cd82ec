// SPDX-License-Identifier: GPL-2.0
/* A library that wants rseq for itself, before or in the middle of a recording. */
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

static struct rseq own_area;

LEAF(leaf)

int main(void)
{
	for (int i = 0; i < 1000; i++)
		leaf();
	if (__rseq_size)
		CHECK(!syscall(SYS_rseq, (char *)__builtin_thread_pointer() + __rseq_offset,
			       sizeof(own_area), RSEQ_FLAG_UNREGISTER, RSEQ_SIG));
	CHECK(!syscall(SYS_rseq, &own_area, sizeof(own_area), 0, 0x12345678));
	for (int i = 0; i < 1000; i++)
		leaf();
	CHECK(!own_area.rseq_cs);
	return 0;
}
