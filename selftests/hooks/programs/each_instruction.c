// SPDX-License-Identifier: GPL-2.0
/*
 * Reads offsets into libprofk.so. For each, it stops a child at that instruction, which aborts any
 * rseq section there, and sends it a signal whose handler is instrumented too. Prints the number
 * of rounds, and of signals.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

/* Enough to fill a buffer of 4096 bytes. */
#define CALLS_PER_ROUND 260
#define BREAKPOINT 0xcc

LEAF(leaf)
LEAF(in_handler)

TRACED static void handler(int signal)
{
	in_handler();
	BARRIER();
}

TRACED static void one_round(void)
{
	for (int i = 0; i < CALLS_PER_ROUND; i++)
		leaf();
	BARRIER();
}

TRACED static void run_rounds(void)
{
	signal(SIGUSR1, handler);
	CHECK(!ptrace(PTRACE_TRACEME, 0, NULL, NULL));
	while (!raise(SIGSTOP))
		one_round();
}

UNTRACED static int run_until_stop(pid_t child, long signal)
{
	int status;

	do {
		CHECK(!ptrace(PTRACE_CONT, child, NULL, signal));
		CHECK(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
		signal = WSTOPSIG(status);
	} while (signal == SIGUSR1);
	return (int)signal;
}

UNTRACED static int interrupt_at(pid_t child, char *address)
{
	const long original = *(long *)address;

	CHECK(!ptrace(PTRACE_POKETEXT, child, address, (original & ~0xffL) | BREAKPOINT));

	const int signal = run_until_stop(child, 0);

	CHECK(!ptrace(PTRACE_POKETEXT, child, address, original));
	if (signal == SIGSTOP)
		return 0;
	CHECK(signal == SIGTRAP);
	CHECK(!ptrace(PTRACE_POKEUSER, child, offsetof(struct user_regs_struct, rip), address));
	CHECK(run_until_stop(child, SIGUSR1) == SIGSTOP);
	return 1;
}

UNTRACED int main(void)
{
	const pid_t child = fork();
	long rounds = 0;
	long signals = 0;
	Dl_info library;
	char line[32];

	if (!child)
		run_rounds();
	CHECK(waitpid(child, NULL, 0) == child);
	CHECK(dladdr(dlsym(RTLD_DEFAULT, "profk_return_hook"), &library));
	for (; fgets(line, sizeof(line), stdin); rounds++)
		signals += interrupt_at(child, (char *)library.dli_fbase + strtol(line, NULL, 16));
	CHECK(!kill(child, SIGKILL) && waitpid(child, NULL, 0) == child);
	printf("%ld %ld\n", rounds, signals);
	return 0;
}
