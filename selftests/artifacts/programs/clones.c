// SPDX-License-Identifier: GPL-2.0
/* gcc can make of these two clones of scale, a checked.cold, and two names for one address. */
#include <stdio.h>

static volatile int sink;

static __attribute__((noinline)) int scale(int value, int factor)
{
	for (int i = 0; i < factor; i++)
		sink = value / factor;
	return value * factor;
}

static __attribute__((noinline, cold)) void complain(int value)
{
	sink = value;
}

__attribute__((noipa)) int checked(int value)
{
	if (value % 2) {
		complain(value);
		sink = value / 3;
		complain(value + 1);
		return 0;
	}
	return sink;
}

__attribute__((noipa)) void __internal_name(void)
{
	sink = 0;
}

void public_name(void) __attribute__((weak, alias("__internal_name")));

int main(void)
{
	for (int i = 0; i < 10; i++)
		sink = scale(i, 3) + scale(i, 5) + checked(i);
	public_name();
	return 0;
}
