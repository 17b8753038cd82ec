// SPDX-License-Identifier: GPL-2.0
/* Instrumented code in places where little else works: the allocator, start-up and exit. */
#include <pthread.h>
#include <stdint.h>

#include "selftests/support/scenario.h"

static char heap[1 << 22] __attribute__((aligned(64)));
static size_t heap_used;
static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;

LEAF(in_allocator)
LEAF(in_resolver)
LEAF(resolved)
LEAF(in_constructor)
LEAF(in_destructor)
LEAF(in_key_destructor)

TRACED void *malloc(size_t size)
{
	/* A hook that allocates would wait here for ever. */
	pthread_mutex_lock(&heap_lock);
	in_allocator();

	void *block = heap + heap_used;

	heap_used += (size + 63) & ~63UL;
	pthread_mutex_unlock(&heap_lock);
	return block;
}

TRACED void *calloc(size_t count, size_t size)
{
	void *volatile block = malloc(count * size + 1);

	return block;
}

TRACED void *realloc(void *old, size_t size)
{
	void *block = malloc(size);

	return old ? memmove(block, old, size) : block;
}

TRACED void free(void *block)
{
	BARRIER();
}

TRACED __attribute__((used)) static void (*resolver(void))(void)
{
	in_resolver();
	return resolved;
}

void chosen(void) __attribute__((ifunc("resolver")));

TRACED __attribute__((constructor(101))) static void first_constructor(void)
{
	in_constructor();
	BARRIER();
}

TRACED __attribute__((destructor(101))) static void last_destructor(void)
{
	in_destructor();
	BARRIER();
}

TRACED static void key_destructor(void *value)
{
	in_key_destructor();
	BARRIER();
}

TRACED static void *thread_main(void *key)
{
	pthread_setspecific(*(pthread_key_t *)key, key);
	return NULL;
}

int main(void)
{
	pthread_key_t key;
	pthread_t thread;

	chosen();
	pthread_key_create(&key, key_destructor);
	CHECK(!pthread_create(&thread, NULL, thread_main, &key) && !pthread_join(thread, NULL));
	puts(strdup("done"));
	return 0;
}
