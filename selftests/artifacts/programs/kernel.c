// SPDX-License-Identifier: GPL-2.0
/* A library such as a runtime would generate. run(N) calls the function named by STEP N times. */
#ifndef STEP
#define STEP step
#endif

static volatile long total;

static __attribute__((noinline)) void STEP(void)
{
	total++;
}

long run(long count);
long run(long count)
{
	while (count--)
		STEP();
	return total;
}

#ifdef DIE_AT_ONCE
static __attribute__((constructor)) void die_at_once(void)
{
	__builtin_trap();
}
#endif

#ifdef BIG_TLS
static __thread char big[BIG_TLS] __attribute__((tls_model("initial-exec")));

char *big_tls(void);
char *big_tls(void)
{
	return big;
}
#endif

#ifdef PROGRAM
int main(void)
{
	return run(7) != 7;
}
#endif
