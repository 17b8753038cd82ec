// SPDX-License-Identifier: GPL-2.0
/* Built as several libraries: -DNAME gives each one's counted function its own name. */
static volatile long total;

__attribute__((noinline)) void NAME(void)
{
	total++;
}

void call_library(long times)
{
	while (times--)
		NAME();
}
