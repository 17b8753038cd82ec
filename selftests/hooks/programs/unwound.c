// SPDX-License-Identifier: GPL-2.0
/* Takes argv[1] backtraces from a timer's signal, and prints how many did not reach main(). */
#include <execinfo.h>
#include <signal.h>
#include <time.h>

#include "selftests/support/scenario.h"

static void *in_main;
static volatile sig_atomic_t taken;
static volatile sig_atomic_t cut_short;

TRACED static void leaf(void)
{
	/* So that it saves a register besides %rbp. */
	__asm__ volatile("" ::: "rbx", "memory");
}

UNTRACED static void take_backtrace(int signal)
{
	void *frames[64];
	int count = backtrace(frames, 64);

	while (count && frames[count - 1] != in_main)
		count--;
	cut_short += !count;
	taken++;
}

TRACED static void spin(long backtraces)
{
	const struct itimerspec soon = { .it_value.tv_nsec = 50000 };
	timer_t timer;

	in_main = __builtin_return_address(0);
	CHECK(!timer_create(CLOCK_MONOTONIC, NULL, &timer));
	for (int before = 0; before < backtraces; before++) {
		CHECK(!timer_settime(timer, 0, &soon, NULL));
		while (taken == before)
			leaf();
	}
}

int main(int argc, char **argv)
{
	void *frame;

	/* The first one loads the unwinder, which a handler must not do. */
	backtrace(&frame, 1);
	signal(SIGALRM, take_backtrace);
	spin(strtol(argv[1], NULL, 10));
	printf("%d\n", cut_short);
	return 0;
}
