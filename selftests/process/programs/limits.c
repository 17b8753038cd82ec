// SPDX-License-Identifier: GPL-2.0
/* Programs that go as far as $COUNT says. */
#include <profk.h>
#include <pthread.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

static long count;
static pthread_barrier_t all_alive;

LEAF(leaf)

TRACED static void recurse(long depth)
{
	if (depth <= 1)
		_exit(0);
	recurse(depth - 1);
	BARRIER();
}

UNTRACED static void deep(void)
{
	recurse(count);
}

UNTRACED static void *stay_alive(void *unused)
{
	leaf();
	pthread_barrier_wait(&all_alive);
	return unused;
}

UNTRACED static void threads(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
	pthread_barrier_init(&all_alive, NULL, count + 1);
	for (long i = 0; i < count; i++)
		CHECK(!pthread_create(&thread, &attributes, stay_alive, NULL));
	pthread_barrier_wait(&all_alive);
}

TRACED static void begin_spans(void)
{
	for (long i = 0; i < count; i++)
		CHECK(!profk_span_begin("span"));
	BARRIER();
}

/* Prints how many outlive the call that began them. */
UNTRACED static void spans(void)
{
	int ended = 0;

	begin_spans();
	while (!profk_span_end("span"))
		ended++;
	printf("%d\n", ended);
}

UNTRACED static long mapped_pages(void)
{
	FILE *sizes = fopen("/proc/self/statm", "r");
	long pages = 0;

	CHECK(sizes && fscanf(sizes, "%ld", &pages) == 1);
	return pages;
}

/* Prints the MiB that a recording reserves. */
UNTRACED static void address_space(void)
{
	const long before = mapped_pages();

	leaf();
	printf("%ld\n", (mapped_pages() - before) / 256);
}

UNTRACED int main(int argc, char **argv)
{
	count = strtol(getenv("COUNT") ?: "0", NULL, 10);
	SCENARIO(deep)
	SCENARIO(threads)
	SCENARIO(spans)
	SCENARIO(address_space)
	leaf();
	return 0;
}
