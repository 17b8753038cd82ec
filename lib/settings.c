// SPDX-License-Identifier: MIT
#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "state.h"
#include "syscall.h"
#include "warn.h"

__attribute__((weak, visibility("default"))) const char *profk_default_options(void);

static bool constructor_ran;

void profk_libc_became_ready(void)
{
	STORE(constructor_ran, true);
}

bool profk_libc_is_ready(void)
{
#ifdef PROFK_STATIC
	return LOAD(constructor_ran);
#else
	/* A preloaded library's constructor runs after those of the program's other libraries. */
	return LOAD(constructor_ran) || LOAD(environ);
#endif
}

static void apply(struct options *options, const char *source, const char *text)
{
	char error[1024];

	if (text && options_parse(options, text, error, sizeof(error)))
		profk_warn("%s: %s", source, error);
}

/* The program may change its directory before the first event, or before a fork. */
static void make_absolute(char path[PATH_MAX])
{
	char absolute[2 * PATH_MAX] = "";
	size_t length = strlen(path);

	/* With a slash at its end, a link would be followed. */
	while (length > 1 && path[length - 1] == '/')
		path[--length] = '\0';
	if (path[0] == '/' || raw_syscall(SYS_getcwd, absolute, PATH_MAX) < 0 || absolute[0] != '/')
		return;
	length = strlen(absolute);
	if (length + snprintf(absolute + length, PATH_MAX + 1, "/%s", path) < PATH_MAX)
		strcpy(path, absolute);
}

const struct options *profk_settings(void)
{
	static struct options options;
	static bool loaded;

	if (loaded)
		return &options;
	profk_warn_remember_stderr();
	options_set_defaults(&options);
	if (profk_default_options)
		apply(&options, "profk_default_options", profk_default_options());
	apply(&options, "PROFK_OPTIONS", secure_getenv("PROFK_OPTIONS"));
	make_absolute(options.output);
	loaded = true;
	return &options;
}
