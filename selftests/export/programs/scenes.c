// SPDX-License-Identifier: GPL-2.0
/* Usage: scenes SCENE [NUMBER]. Build it at -O0. */
#define _GNU_SOURCE
#include <profk.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const hostile_names[] = {
	"</script><img src=x onerror=window.injected=1>",
	"<!--<script>",
	"say \"hi\"; back\\slash",
	"=cmd|' /C calc'!A0",
	"line\nbreak\ttab\x1b[31m",
	"stray\xff\xfe bytes",
	"caf\xc3\xa9 \xf0\x9f\x94\xa5 \xe2\x80\xaereversed",
	"@PROFILE@ $& __proto__",
};

static pthread_barrier_t barrier;

/* Long enough that no two events have the same time. */
__attribute__((no_instrument_function)) static void spin(void)
{
	for (volatile int i = 0; i < 200; i++)
		;
}

static void leaf(void)
{
	spin();
}

static void branch(long leaves)
{
	for (spin(); leaves--; spin())
		leaf();
}

static void recurse(long depth)
{
	spin();
	if (depth > 1)
		recurse(depth - 1);
	else
		leaf();
	spin();
}

static void *work(void *name)
{
	pthread_setname_np(pthread_self(), name);
	branch(30);
	pthread_barrier_wait(&barrier);
	branch(30);
	return NULL;
}

static void *block(void *unused)
{
	work("blocked");
	pthread_barrier_wait(&barrier);
	for (;;)
		pause();
}

static void die_here(void)
{
	leaf();
	raise(SIGKILL);
}

static void killed(long leaves)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, block, NULL);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	branch(leaves);
	die_here();
}

static void threaded(long count)
{
	pthread_t threads[count];

	pthread_barrier_init(&barrier, NULL, count);
	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, "worker");
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

/* One child fails, and the other's pid goes on to a second image. */
static void family(char *program)
{
	if (!fork()) {
		branch(7);
		exit(3);
	}
	if (!fork()) {
		branch(5);
		execl(program, program, "clean", "11", NULL);
	}
	while (wait(NULL) > 0)
		leaf();
}

static void hostile(void)
{
	pthread_setname_np(pthread_self(), "<b>\"x\";\xff\n");
	for (size_t i = 0; i < sizeof(hostile_names) / sizeof(*hostile_names); i++) {
		profk_span_begin(hostile_names[i]);
		branch(20);
		profk_span_end(NULL);
		spin();
	}
	profk_mark("<mark> \"\xff\"");
}

static void left(long levels);
static void right(long levels);

#define FORK_IN_PATH(name)                 \
	static void name(long levels)      \
	{                                  \
		if (levels > 1) {          \
			left(levels - 1);  \
			right(levels - 1); \
		}                          \
	}
FORK_IN_PATH(left)
FORK_IN_PATH(right)

static void tiny(void)
{
}

static void on_kill(void *unused)
{
	usleep(20000);
}

static void await_kill(void)
{
	profk_on_kill(on_kill, NULL);
	fclose(fopen("ready", "w"));
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	spin();
	if (!strcmp(argv[1], "clean")) {
		branch(number);
		profk_mark("halfway");
		recurse(4);
	} else if (!strcmp(argv[1], "even")) {
		branch(300000);
		for (int i = 0; i < 30000; i++)
			recurse(4);
	} else if (!strcmp(argv[1], "killed")) {
		killed(number);
	} else if (!strcmp(argv[1], "threaded")) {
		threaded(number);
	} else if (!strcmp(argv[1], "family")) {
		family(argv[0]);
	} else if (!strcmp(argv[1], "hostile")) {
		hostile();
	} else if (!strcmp(argv[1], "deep")) {
		recurse(number);
	} else if (!strcmp(argv[1], "bushy")) {
		left(number);
	} else if (!strcmp(argv[1], "chatty")) {
		while (number--)
			tiny();
	} else if (!strcmp(argv[1], "victim")) {
		await_kill();
	} else {
		profk_span_begin(argv[1]);
		spin();
		profk_span_end(NULL);
	}
	spin();
	return 0;
}
