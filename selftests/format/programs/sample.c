// SPDX-License-Identifier: GPL-2.0
/*
 * What the kept recordings hold: two threads, a wrap, a pause in time, a mark, a span and a kill.
 * It is linked with -nostartfiles, so that its preserved copy holds only this code.
 */
#include <profk.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static pthread_barrier_t blocked;

static void leaf(void)
{
}

static void branch(void)
{
	leaf();
	leaf();
}

static void *block(void *unused)
{
	branch();
	pthread_barrier_wait(&blocked);
	pause();
	return NULL;
}

static void die(void)
{
	raise(SIGKILL);
}

__attribute__((force_align_arg_pointer)) void start(void)
{
	pthread_t thread;

	pthread_barrier_init(&blocked, NULL, 2);
	pthread_create(&thread, NULL, block, NULL);
	pthread_barrier_wait(&blocked);
	for (int i = 0; i < 400; i++)
		branch();
	profk_span_begin("span");
	usleep(1000);
	profk_mark("mark");
	profk_span_end("span");
	die();
}
