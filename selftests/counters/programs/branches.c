// SPDX-License-Identifier: GPL-2.0
/* Faults in the block that its argument numbers. No call lies in between. */
#include <stdlib.h>

static volatile int sink;
static volatile int *places[12];

static void branch(int n)
{
	*places[0] = 0;
	if (n < 4) {
		*places[1] = 0;
		if (n < 2)
			*places[2] = 0;
		else
			*places[3] = 0;
		if (n == 100)
			return;
	} else if (n < 8) {
		for (int i = 0; i < 3; i++) {
			*places[4] = 0;
			if (n == 5 || (n == 6 && i))
				*places[n] = 0;
			else if (n == 100)
				break;
			*places[7] = 0;
		}
	} else {
		switch (n) {
		case 8:
			*places[8] = 0;
			return;
		case 9:
			*places[9] = 0;
			break;
		case 10:
			*places[10] = 0;
		}
	}
	*places[11] = 0;
}

int main(int argc, char **argv)
{
	int fault = atoi(argv[1]);

	for (int i = 0; i < 12; i++)
		places[i] = i == fault ? NULL : &sink;
	branch(fault == 1 ? 0 : fault == 2 ? 1 : fault);
	return 0;
}
