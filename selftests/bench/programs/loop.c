// SPDX-License-Identifier: GPL-2.0
/* Usage: loop THREADS CALLS. The threads share the calls. Makes 2 * (CALLS + THREADS + 1) events.
 */
#include <pthread.h>
#include <stdlib.h>

#define MAX_THREADS 4096

static long threads, calls;
static pthread_barrier_t all_started;

/* Aligned, so that the place of the code is no difference between builds. */
static __attribute__((noinline, aligned(64))) void empty(void)
{
	__asm__ volatile("");
}

static __attribute__((aligned(64))) void *work(void *index)
{
	long share = (calls + (long)index) / threads;

	pthread_barrier_wait(&all_started);
	while (share--)
		empty();
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_t ids[MAX_THREADS];

	if (argc != 3)
		return 2;
	threads = strtol(argv[1], NULL, 10);
	calls = strtol(argv[2], NULL, 10);
	if (threads > MAX_THREADS || pthread_barrier_init(&all_started, NULL, threads))
		return 2;
	for (long i = 0; i < threads; i++) {
		if (pthread_create(&ids[i], NULL, work, (void *)i))
			return 1;
	}
	for (long i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
	return 0;
}
