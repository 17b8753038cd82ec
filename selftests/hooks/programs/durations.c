// SPDX-License-Identifier: GPL-2.0
/* Calls of known length. Prints how long `slow` took in all, by the kernel's clock. */
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

LEAF(quick)

UNTRACED static long now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

TRACED static long slow(void)
{
	const long start = now_ns();

	quick();
	usleep(250000);
	return now_ns() - start;
}

TRACED static long around_slow(void)
{
	const long inside = slow();

	quick();
	return inside;
}

TRACED static void unfinished(void)
{
	raise(SIGKILL);
	BARRIER();
}

int main(void)
{
	const long start = now_ns();
	const long inside = around_slow() + around_slow();

	printf("%ld %ld\n", inside, now_ns() - start);
	fflush(stdout);
	for (int i = 0; i < 1000; i++)
		quick();
	unfinished();
	return 0;
}
