// SPDX-License-Identifier: MIT
/* The README's example: it does some work, and then waits for a reply that never comes. */
#include <unistd.h>

#define ORDERS 1000

static volatile long total;

__attribute__((noinline)) static void add_up(int order)
{
	for (int i = 0; i < order; i++)
		total += i;
}

__attribute__((noinline)) static void wait_for_reply(void)
{
	total += pause();
}

__attribute__((noinline)) static void handle(int order)
{
	add_up(order);
	if (order == ORDERS)
		wait_for_reply();
	total++;
}

int main(void)
{
	for (int order = 1; order <= ORDERS; order++)
		handle(order);
	return 0;
}
