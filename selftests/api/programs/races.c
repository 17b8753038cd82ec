// SPDX-License-Identifier: GPL-2.0
/* Usage: races SCENARIO ROUNDS. Does to the library what is rude while other threads are in it. */
#include <fcntl.h>
#include <profk.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "workers.h"

#define KEPT_DESCRIPTOR 1000

static long rounds;

/* Each start forgets what the filters have learned, so the threads are always learning. */
UNTRACED static void reset_while_filters_learn(void)
{
	start_workers(1);
	for (long round = 0; round < rounds; round++) {
		CHECK(!profk_start("backend=memory:buffer_size=4k:skip=*"));
		if (round % 2)
			sched_yield();
		CHECK(!(round % 3 ? profk_stop() : profk_pause()) && !profk_reset());
		profk_stop();
	}
}

/* The threads are nearly always writing a buffer to that descriptor. */
UNTRACED static void take_the_descriptor(void)
{
	start_workers(0);
	for (long round = 0; round < rounds; round++) {
		const int own = memfd_create("own", 0);

		CHECK(!profk_start("mode=stream:buffer_size=64k:max_size=64m"));
		usleep(500 + round * 37 % 5000);
		CHECK(dup2(own, KEPT_DESCRIPTOR) == KEPT_DESCRIPTOR);
		usleep(3000);
		CHECK(!profk_pause() && !profk_reset() && !profk_stop());
		CHECK(!close(KEPT_DESCRIPTOR) && !close(own));
	}
}

UNTRACED static void *reset_for_ever(void *unused)
{
	for (;; usleep(200))
		CHECK(!profk_reset());
}

UNTRACED static int ignore(const void *data, size_t size, void *unused)
{
	return 0;
}

UNTRACED static void fork_during_resets(void)
{
	pthread_t thread;
	int status;

	CHECK(!profk_start("backend=memory"));
	CHECK(!pthread_create(&thread, NULL, reset_for_ever, NULL));
	for (long round = 0; round < rounds; round++) {
		if (!fork()) {
			first();
			_exit(profk_stop() || profk_process_buffers(ignore, NULL));
		}
		CHECK(wait(&status) > 0 && status == 0);
	}
}

UNTRACED int main(int argc, char **argv)
{
	CHECK(argc == 3);
	rounds = strtol(argv[2], NULL, 10);
	SCENARIO(reset_while_filters_learn)
	SCENARIO(take_the_descriptor)
	SCENARIO(fork_during_resets)
	return 2;
}
