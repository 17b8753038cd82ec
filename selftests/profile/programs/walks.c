// SPDX-License-Identifier: GPL-2.0
/* Usage: walks SEED ROUNDS. Four functions call each other at random, making many call paths. */
#include "selftests/support/scenario.h"

#define MAX_DEPTH 8

static void (*steps[4])(int depth);

UNTRACED static void call_some(int depth)
{
	for (long left = depth < MAX_DEPTH ? random() % 3 : 0; left; left--)
		steps[random() % 4](depth + 1);
	BARRIER();
}

#define STEP(name)                         \
	TRACED static void name(int depth) \
	{                                  \
		call_some(depth);          \
		BARRIER();                 \
	}

STEP(north)
STEP(east)
STEP(south)
STEP(west)

static void (*steps[4])(int depth) = { north, east, south, west };

int main(int argc, char **argv)
{
	srandom(strtol(argv[1], NULL, 10));
	for (long left = strtol(argv[2], NULL, 10); left; left--)
		call_some(0);
	return 0;
}
