// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a script that calls checkpoint(), and ends there in the way that the argument names.
 * Duktape seeds its hashes from addresses, so its heap is at a fixed one: every run counts alike.
 */
#include <duktape.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ARENA ((void *)0x200000000000)
#define ARENA_BYTES (1UL << 30)

static const char script[] =
	"function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
	"var text = '', seen = {};\n"
	"[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12].forEach(function (round) {\n"
	"  for (var i = 0; i < 200; i++) seen['key' + i * round] = fib(i % 12);\n"
	"  text = JSON.stringify(seen).replace(/key(\\d+)/g, 'k$1');\n"
	"  try { JSON.parse(text + '!'); } catch (error) { text += error.name; }\n"
	"  if (round == 9) checkpoint();\n"
	"});\n"
	"text.length";

static const char *ending;
static char *next_block;

static void *allocate(void *unused, size_t size)
{
	char *block = next_block + 16;

	((size_t *)block)[-1] = size;
	next_block = block + (size + 15) / 16 * 16;
	return block;
}

static void *reallocate(void *unused, void *old, size_t size)
{
	size_t old_size = old ? ((size_t *)old)[-1] : 0;
	void *block = allocate(NULL, size);

	return old ? memcpy(block, old, size < old_size ? size : old_size) : block;
}

static void release(void *unused, void *block)
{
}

static duk_ret_t checkpoint(duk_context *context)
{
	if (!strcmp(ending, "exit"))
		exit(0);
	if (!strcmp(ending, "_exit"))
		_exit(0);
	if (!strcmp(ending, "abort"))
		abort();
	if (!strcmp(ending, "kill"))
		raise(SIGKILL);
	return 0;
}

int main(int argc, char **argv)
{
	duk_context *context;

	ending = argv[1];
	next_block = mmap(ARENA, ARENA_BYTES, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
	context = duk_create_heap(allocate, reallocate, release, NULL, NULL);
	duk_push_c_function(context, checkpoint, 0);
	duk_put_global_string(context, "checkpoint");
	duk_eval_string(context, script);
	printf("%d\n", duk_get_int(context, -1));
	return 0;
}
