// SPDX-License-Identifier: MIT
#include "spellings.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "exclusive.h"
#include "pages.h"

/* A program may have a libiberty of its own. */
__asm__(".hidden cplus_demangle_v3_callback");

#define NAME_BYTES (256 << 10)
/* The demangler keeps everything on its stack, and gives up at 2,048 levels. */
#define STACK_BYTES (2 << 20)

#define OPERATOR "operator"
#define ANONYMOUS "(anonymousnamespace)::"

static struct workspace {
	char stack[STACK_BYTES];
	char names[SPELLING_COUNT][NAME_BYTES];
} * workspace;

struct demangling {
	const char *mangled;
	int options;
	char *text;
	size_t length;
	bool done;
};

static void append(const char *piece, size_t size, void *argument)
{
	struct demangling *job = argument;

	for (size_t i = 0; i < size && job->length < NAME_BYTES; i++) {
		if (piece[i] != ' ')
			job->text[job->length++] = piece[i];
	}
}

static void run_demangler(void *argument)
{
	struct demangling *job = argument;

	job->done = cplus_demangle_v3_callback(job->mangled, job->options, append, job);
}

static bool demangle(struct span spellings[SPELLING_COUNT], enum spelling spelling, int options)
{
	struct demangling job = {
		.mangled = workspace->names[SPELLING_LINKAGE],
		.options = options | DMGL_ANSI,
		.text = workspace->names[spelling],
	};

	profk_call_on_stack(&job, run_demangler, workspace->stack + STACK_BYTES);
	spellings[spelling] = (struct span){ job.text, job.text + job.length };
	return job.done;
}

static size_t prefix_length(struct span text, const char *prefix)
{
	const size_t length = strlen(prefix);

	return span_length(text) >= length && !memcmp(text.start, prefix, length) ? length : 0;
}

/* Leaves out template arguments, ABI tags and anonymous namespaces. */
static struct span make_bare(struct span name)
{
	char *const start = workspace->names[SPELLING_BARE];
	char *to = start;

	for (size_t open = 0; span_length(name);) {
		const char c = *name.start;
		size_t kept = prefix_length(name, OPERATOR);

		if (kept) {
			while (kept < span_length(name) && strchr("<>=-[]", name.start[kept]))
				kept++;
			to = open ? to : mempcpy(to, name.start, kept);
		} else if (c == '<' || c == '[') {
			open++;
		} else if (open) {
			open -= c == '>' || c == ']';
		} else if (prefix_length(name, ANONYMOUS)) {
			kept = strlen(ANONYMOUS);
		} else {
			*to++ = c;
		}
		name.start += kept ?: 1;
	}
	return (struct span){ start, to };
}

size_t profk_spell(const char *symbol, struct span spellings[SPELLING_COUNT])
{
	const size_t length = *symbol ? 1 + strcspn(symbol + 1, ".@") : 0;

	spellings[SPELLING_LINKAGE] = (struct span){ symbol, symbol + length };
	if (strncmp(symbol, "_Z", 2) || length >= NAME_BYTES)
		return 1;
	workspace = workspace ?: profk_pages_new(sizeof(*workspace));
	if (!workspace)
		return 1;
	*(char *)mempcpy(workspace->names[SPELLING_LINKAGE], symbol, length) = '\0';
	if (!demangle(spellings, SPELLING_FULL, DMGL_PARAMS) ||
	    !demangle(spellings, SPELLING_WITHOUT_TYPES, 0))
		return 1;
	spellings[SPELLING_BARE] = make_bare(spellings[SPELLING_WITHOUT_TYPES]);
	return SPELLING_COUNT;
}
