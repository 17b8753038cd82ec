// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: bursts THREADS. Prints the nanoseconds for each event in the fastest burst of calls: one
 * that no other machine's thread disturbed. A burst fills several buffers.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MAX_THREADS 64
#define BURSTS 200
#define CALLS 65536

static double durations[BURSTS];
static int next_burst;

static __attribute__((noinline, aligned(64))) void empty(void)
{
	__asm__ volatile("");
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static __attribute__((aligned(64))) void *work(void *unused)
{
	for (int burst; (burst = __sync_fetch_and_add(&next_burst, 1)) < BURSTS;) {
		const double start = now_ns();

		for (int i = 0; i < CALLS; i++)
			empty();
		durations[burst] = now_ns() - start;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	const long threads = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t ids[MAX_THREADS];
	double fastest = 1e18;

	if (threads < 1 || threads > MAX_THREADS)
		return 2;
	for (long i = 0; i < threads; i++) {
		if (pthread_create(&ids[i], NULL, work, NULL))
			return 1;
	}
	for (long i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
	/* Around the first and the last, some core may have been idle. */
	for (int i = BURSTS / 10; i < BURSTS - BURSTS / 10; i++)
		fastest = durations[i] < fastest ? durations[i] : fastest;
	printf("%f\n", fastest / (2 * CALLS));
	return 0;
}
