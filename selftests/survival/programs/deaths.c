// SPDX-License-Identifier: GPL-2.0
/* Makes known calls, and then dies or waits in `last_words`, as argv[1] says. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

static const char *manner;
static sem_t blocked;

LEAF(leaf)

TRACED static void branch(void)
{
	leaf();
	leaf();
	BARRIER();
}

TRACED static void last_words(void)
{
	if (!strcmp(manner, "segv"))
		*(volatile int *)sizeof(int) = 0; /* NOLINT: meant to crash */
	if (!strcmp(manner, "_exit"))
		_exit(7);
	if (!strcmp(manner, "exit"))
		exit(7);
	close(creat("ready", 0600));
	pause();
	BARRIER();
}

TRACED static void work(long calls)
{
	while (calls--)
		branch();
	last_words();
	BARRIER();
}

TRACED static void hang(void)
{
	sem_post(&blocked);
	pause();
	BARRIER();
}

TRACED static void lock_order(void)
{
	hang();
	BARRIER();
}

TRACED static void *stuck_thread(void *unused)
{
	lock_order();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	manner = argv[1];
	sem_init(&blocked, 0, 0);
	CHECK(!pthread_create(&thread, NULL, stuck_thread, NULL));
	sem_wait(&blocked);
	work(strtol(argv[2], NULL, 10));
	return 0;
}
