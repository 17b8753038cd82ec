// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: random_kills SEED COUNT. Kills that many busy children of two threads, each at a random
 * moment from its start on. Prints each one's pid, and how many calls had returned by then.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

#define THREADS 2
#define MAX_DELAY_US 1500
/* Bounds the files, however late a busy machine lets the kill come. */
#define MAX_CALLS 100000

struct progress {
	volatile long returned;
} __attribute__((aligned(64)));

LEAF(leaf)

UNTRACED static void *keep_calling(void *argument)
{
	struct progress *progress = argument;

	while (progress->returned < MAX_CALLS) {
		leaf();
		progress->returned++;
	}
	pause();
	return NULL;
}

UNTRACED static void kill_one(struct progress *progress)
{
	const long delay = random() % MAX_DELAY_US;
	const long after_first_call = random() % 4;
	const pid_t child = fork();
	pthread_t thread;

	if (!child) {
		CHECK(!pthread_create(&thread, NULL, keep_calling, &progress[1]));
		keep_calling(&progress[0]);
	}
	/* A quarter die while the recording is being made. */
	while (after_first_call && !progress[0].returned)
		usleep(50);
	usleep(delay);
	CHECK(!kill(child, SIGKILL) && waitpid(child, NULL, 0) == child);
	printf("%d %ld\n", child, progress[0].returned + progress[1].returned);
}

UNTRACED int main(int argc, char **argv)
{
	const long count = strtol(argv[2], NULL, 10);
	struct progress *progress = mmap(NULL, count * THREADS * sizeof(*progress),
					 PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	srandom(strtol(argv[1], NULL, 10));
	for (long i = 0; i < count; i++)
		kill_one(&progress[i * THREADS]);
	return 0;
}
