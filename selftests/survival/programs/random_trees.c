// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: random_trees SEED. Threads walk random call trees, with frames of several sizes, calls
 * through untraced code, longjmp and moves between CPUs, until one of them kills the process.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "journal.h"
#include "selftests/support/scenario.h"

#define FUNCTIONS 4

struct walk {
	struct journal *journal;
	unsigned int seed;
	int last_step; /* at which it kills the process */
	int calls_in_100; /* against returns */
	int depth;
	jmp_buf *landing;
	int landing_depth;
};

static void (*const functions[FUNCTIONS])(struct walk *walk);
static pthread_barrier_t all_started;
static cpu_set_t allowed;

UNTRACED static int chance(struct walk *walk, int in)
{
	return rand_r(&walk->seed) % in;
}

UNTRACED static void begin_step(struct walk *walk, int step)
{
	struct journal *journal = walk->journal;

	journal->steps[journal->begun] = step;
	journal->begun++;
	walk->depth += step == JOURNAL_RETURN ? -1 : 1;
}

UNTRACED static void end_steps(struct walk *walk)
{
	cpu_set_t cpus;

	walk->journal->done = walk->journal->begun;
	if (walk->journal->done >= walk->last_step)
		raise(SIGKILL);
	if (chance(walk, 200))
		return;
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	CPU_XOR(&cpus, &cpus, &allowed);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

UNTRACED static void call_from_afar(struct walk *walk, int function)
{
	functions[function](walk);
	BARRIER();
}

/* The calls that it leaves end at the next hook. */
UNTRACED static void jump_out(struct walk *walk)
{
	while (walk->depth > walk->landing_depth)
		begin_step(walk, JOURNAL_RETURN);
	longjmp(*walk->landing, 1);
}

#define CALL_SOME()                                                                         \
	while (walk->depth < JOURNAL_MAX_DEPTH && chance(walk, 100) < walk->calls_in_100) { \
		const int function = chance(walk, FUNCTIONS);                               \
                                                                                            \
		begin_step(walk, function);                                                 \
		if (chance(walk, 4))                                                        \
			functions[function](walk);                                          \
		else                                                                        \
			call_from_afar(walk, function);                                     \
		end_steps(walk);                                                            \
		if (walk->landing && !chance(walk, 50))                                     \
			jump_out(walk);                                                     \
	}

#define WITH_FRAME(name, bytes)                                 \
	TRACED static void name(struct walk *walk)              \
	{                                                       \
		char frame[bytes];                              \
                                                                \
		__asm__ volatile("" : : "r"(frame) : "memory"); \
		end_steps(walk);                                \
		CALL_SOME()                                     \
		begin_step(walk, JOURNAL_RETURN);               \
		BARRIER();                                      \
	}

WITH_FRAME(f0, 1)
WITH_FRAME(f1, 300)
WITH_FRAME(f2, 5000)

/* Catches the jumps of its callees, and then returns. */
TRACED static void f3(struct walk *walk)
{
	jmp_buf *const outer = walk->landing;
	const int outer_depth = walk->landing_depth;
	jmp_buf landing;

	end_steps(walk);
	walk->landing = &landing;
	walk->landing_depth = walk->depth;
	if (!setjmp(landing))
		CALL_SOME()
	walk->landing = outer;
	walk->landing_depth = outer_depth;
	begin_step(walk, JOURNAL_RETURN);
	BARRIER();
}

static void (*const functions[FUNCTIONS])(struct walk *walk) = { f0, f1, f2, f3 };

UNTRACED static void *keep_walking(void *argument)
{
	struct walk *walk = argument;

	walk->journal->tid = gettid();
	/* So that the recording exists, however early the kill. */
	begin_step(walk, 0);
	f0(&(struct walk){ .journal = walk->journal, .last_step = JOURNAL_STEPS, .seed = 1 });
	walk->depth = 0;
	walk->journal->done = walk->journal->begun;
	pthread_barrier_wait(&all_started);
	for (;;)
		CALL_SOME()
}

UNTRACED int main(int argc, char **argv)
{
	const int file = open("journals", O_RDWR | O_CREAT | O_TRUNC, 0600);
	const size_t size = JOURNAL_THREADS * sizeof(struct journal);
	struct walk walks[JOURNAL_THREADS] = { 0 };
	pthread_t thread;

	CHECK(!ftruncate(file, size) && !sched_getaffinity(0, sizeof(allowed), &allowed));

	struct journal *journals = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

	srandom(strtol(argv[1], NULL, 10));
	pthread_barrier_init(&all_started, NULL, JOURNAL_THREADS);
	for (int i = 0; i < JOURNAL_THREADS; i++) {
		walks[i].journal = &journals[i];
		walks[i].seed = random();
		walks[i].last_step = JOURNAL_STEPS / 2 + random() % (JOURNAL_STEPS / 2);
		walks[i].calls_in_100 = 45 + random() % 35;
		CHECK(!pthread_create(&thread, NULL, keep_walking, &walks[i]));
	}
	pause();
}
