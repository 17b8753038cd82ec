/* SPDX-License-Identifier: GPL-2.0 */
/* What each thread of random_trees.c did, as it tells it itself, in a file that outlives it. */
#ifndef SELFTESTS_JOURNAL_H
#define SELFTESTS_JOURNAL_H

#define JOURNAL_THREADS 3
#define JOURNAL_STEPS 3000
#define JOURNAL_MAX_DEPTH 150 /* more than a thread's first chunk holds */
#define JOURNAL_RETURN (-1)

struct journal {
	int tid;
	/* The hooks have run for `done` steps at least, and for `begun` at most. */
	volatile int done;
	volatile int begun;
	/* The number N of a call of fN, or JOURNAL_RETURN. */
	volatile int steps[JOURNAL_STEPS + 2 * JOURNAL_MAX_DEPTH + 2];
};

#endif
