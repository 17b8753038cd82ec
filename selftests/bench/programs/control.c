// SPDX-License-Identifier: GPL-2.0
/* control WHAT COUNT: repeats one use of the C API. */
#include <profk.h>
#include <stdlib.h>
#include <string.h>

static int mark(void)
{
	return profk_mark("cache miss");
}

static int span(void)
{
	return profk_span_begin("request") || profk_span_end("request");
}

static int pause_and_resume(void)
{
	return profk_pause() || profk_resume() || mark();
}

static int stop_and_start(void)
{
	return profk_stop() || profk_start(NULL) || mark();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*use)(void);
	} uses[] = {
		{ "mark", mark },
		{ "span", span },
		{ "pause", pause_and_resume },
		{ "restart", stop_and_start },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(uses) / sizeof(uses[0]); i++) {
		if (strcmp(argv[1], uses[i].name) != 0)
			continue;
		for (long left = atol(argv[2]); left; left--) {
			if (uses[i].use())
				return 1;
		}
		return 0;
	}
	return 2;
}
