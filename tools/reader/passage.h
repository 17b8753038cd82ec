/* SPDX-License-Identifier: MIT */
/* The hot loop of a replay. It is inline, so that a visitor can have its functions built in. */
#ifndef PROFK_READER_PASSAGE_H
#define PROFK_READER_PASSAGE_H

#include "call_stack.h"
#include "names.h"
#include "words.h"

/* Some of one thread's events. A visitor only hands it on to passage_play(). */
struct passage {
	struct names *names;
	struct call_stack *stack;
	const struct event_run *run;
	uint64_t tsc; /* what the first event's ticks count from */
};

static inline bool is_between_pieces(uint64_t address)
{
	return G_UNLIKELY(address < PROFK_NAME_END) && address & PROFK_NAME_CONTINUED;
}

static inline uint32_t entry_flags(uint64_t address)
{
	return is_between_pieces(address) ? CALL_ENTRY_UNSEEN | CALL_LATER_PIECE : 0;
}

G_ALWAYS_INLINE static inline void
passage_play(const struct passage *passage, void *context,
	     void (*enter)(void *, struct thread *, struct call *),
	     void (*leave)(void *, struct thread *, struct call *, uint64_t))
{
	struct call_stack *stack = passage->stack;
	struct names *names = passage->names;
	const struct timebase *timebase = &stack->thread.recording->timebase;
	const uint64_t *word = passage->run->words, *end = word + passage->run->count;
	/* Time runs in fixed point from the first event. A run is too short to overflow it. */
	uint64_t tsc = passage->tsc, scale = timebase->scale, first_tsc = tsc + word_ticks(*word);
	uint64_t first_ns = timebase_ns(timebase, first_tsc);
	uint64_t offset = (uint32_t)((first_tsc - timebase->first_tsc) * scale) - first_tsc * scale;

	call_stack_reserve(stack, passage->run->count - passage->run->exits);

	struct call *bottom = stack->thread.calls, *top = bottom + stack->depth;

	for (; word < end; word++) {
		uint64_t event = *word, address = word_address(event);

		tsc += word_ticks(event);

		uint64_t ns = first_ns + ((tsc * scale + offset) >> 32);

		if (!word_is_exit(event)) {
			top->function = names_resolve(names, address, tsc);
			top->start_ns = ns;
			top->flags = entry_flags(address);
			top->data = NULL;
			enter(context, &stack->thread, top++);
		} else if (G_LIKELY(top > bottom)) {
			if (is_between_pieces(address))
				top[-1].flags |= CALL_GOES_ON;
			leave(context, &stack->thread, --top, ns);
		}
	}
	stack->depth = top - bottom;
}

#endif
