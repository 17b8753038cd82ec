// SPDX-License-Identifier: MIT
/* Usage: duktape SCRIPT [DAYS]. Calls the script's work(day) for each day, or until killed. */
#include <duktape.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static void load(duk_context *context, const char *path)
{
	FILE *file = fopen(path, "r");
	char *source = NULL;
	size_t size = 0;

	if (!file || getdelim(&source, &size, '\0', file) < 0)
		err(EXIT_FAILURE, "cannot read %s", path);
	fclose(file);
	if (duk_peval_string(context, source))
		errx(EXIT_FAILURE, "%s: %s", path, duk_safe_to_string(context, -1));
	duk_pop(context);
	free(source);
}

static unsigned int work(duk_context *context, unsigned int day)
{
	unsigned int checksum;

	duk_get_global_string(context, "work");
	duk_push_uint(context, day);
	if (duk_pcall(context, 1))
		errx(EXIT_FAILURE, "day %u: %s", day, duk_safe_to_string(context, -1));
	checksum = duk_get_uint(context, -1);
	duk_pop(context);
	return checksum;
}

int main(int argc, char **argv)
{
	duk_context *context;

	if (argc < 2)
		errx(EXIT_FAILURE, "usage: %s SCRIPT [DAYS]", argv[0]);
	setlinebuf(stdout);
	context = duk_create_heap_default();
	load(context, argv[1]);
	for (unsigned int day = 0; argc < 3 || day < strtoul(argv[2], NULL, 10); day++)
		printf("day %u: %u\n", day, work(context, day));
	duk_destroy_heap(context);
	return EXIT_SUCCESS;
}
