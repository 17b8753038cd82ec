// SPDX-License-Identifier: GPL-2.0
/* Usage: busy ROUNDS [block|spin]. With a second word it creates "ready", and never ends. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void inner(void)
{
}

static void outer(void)
{
	inner();
}

static void stay(int spins)
{
	close(creat("ready", 0600));
	while (spins) {
		for (int i = 0; i < 200; i++)
			outer();
		usleep(100);
	}
	pause();
}

int main(int argc, char **argv)
{
	for (int left = atoi(argv[1]); left; left--)
		outer();
	if (argc > 2)
		stay(!strcmp(argv[2], "spin"));
	return 0;
}
