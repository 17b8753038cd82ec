// SPDX-License-Identifier: GPL-2.0
/* Usage: many threads|processes COUNT. Each makes a call. The threads are all alive at once. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t all_started;

static __attribute__((noinline)) void work(void)
{
	__asm__ volatile("");
}

static void *work_and_wait(void *unused)
{
	work();
	pthread_barrier_wait(&all_started);
	pause();
	return NULL;
}

static int start_threads(long count)
{
	pthread_attr_t small_stack;
	pthread_t thread;

	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, 65536);
	pthread_barrier_init(&all_started, NULL, count + 1);
	while (count--) {
		if (pthread_create(&thread, &small_stack, work_and_wait, NULL))
			return 1;
	}
	pthread_barrier_wait(&all_started);
	return 0;
}

static int start_processes(long count)
{
	int status = 0;

	while (count-- && !status) {
		if (!fork()) {
			work();
			_exit(0);
		}
		if (wait(&status) < 0)
			return 1;
	}
	return status;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	return (strcmp(argv[1], "threads") ? start_processes :
					     start_threads)(strtol(argv[2], NULL, 10));
}
