// SPDX-License-Identifier: GPL-2.0
/* Valid as C and as C++. Calls step() 7 times, and through it inlined(). */
#include <stdio.h>

static volatile int total;

static inline __attribute__((always_inline)) void inlined(void)
{
	total = total + 1;
}

#ifdef __cplusplus
extern "C" void step(void);
#endif

__attribute__((noinline)) void step(void)
{
	inlined();
}

int main(void)
{
	for (int i = 0; i < 7; i++)
		step();
	printf("%d steps\n", total);
	return 0;
}
