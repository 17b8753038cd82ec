// SPDX-License-Identifier: GPL-2.0
/* Usage: threads THREADS CALLS. Each thread keeps moving between the CPUs while it calls. */
#include <pthread.h>
#include <sched.h>

#include "selftests/support/scenario.h"

#define CALLS_PER_MOVE 500

static long calls;
static cpu_set_t allowed;

LEAF(leaf)

TRACED static void branch(void)
{
	leaf();
	BARRIER();
}

UNTRACED static void move_on(void)
{
	int cpu = sched_getcpu();
	cpu_set_t next;

	do
		cpu = (cpu + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(cpu, &allowed));
	CPU_ZERO(&next);
	CPU_SET(cpu, &next);
	sched_setaffinity(0, sizeof(next), &next);
}

TRACED static void *worker(void *unused)
{
	for (long i = 0; i < calls; i++) {
		if (i % (calls / 10) == CALLS_PER_MOVE)
			move_on();
		branch();
	}
	return unused;
}

int main(int argc, char **argv)
{
	const long count = strtol(argv[1], NULL, 10);
	pthread_t threads[count];

	calls = strtol(argv[2], NULL, 10);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (long i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], NULL, worker, NULL));
	for (long i = 0; i < count; i++)
		CHECK(!pthread_join(threads[i], NULL));
	return 0;
}
