// SPDX-License-Identifier: GPL-2.0
/* Puts marks and spans among its calls. */
#include <errno.h>
#include <profk.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

LEAF(inside)
LEAF(outside)

TRACED static void within_a_function(void)
{
	for (int i = 0; i < 100; i++) {
		CHECK(profk_span_begin("outer") == 0);
		inside();
		{
			PROFK_SCOPED_SPAN("inner");
			inside();
			CHECK(profk_mark("here") == 0);
		}
		CHECK(profk_span_end("outer") == 0);
		outside();
	}
}

TRACED static void opens(const char *name)
{
	CHECK(profk_span_begin(name) == 0);
}

TRACED static void closes(const char *name)
{
	CHECK(profk_span_end(name) == 0);
}

TRACED static void through_helpers(void)
{
	for (int i = 0; i < 100; i++) {
		opens("request");
		inside();
		closes("request");
		outside();
	}
}

TRACED static void slow_request(void)
{
	opens("request");
	usleep(50000);
	closes("request");
	BARRIER();
}

TRACED static void next_phase(const char *name)
{
	CHECK(profk_span_end(NULL) == 0);
	CHECK(profk_span_begin(name) == 0);
}

TRACED static void phases(void)
{
	CHECK(profk_span_begin("one") == 0);
	next_phase("two");
	inside();
	CHECK(profk_span_end("two") == 0);
	outside();
	BARRIER();
}

TRACED static void overlapping(void)
{
	CHECK(profk_span_begin("a") == 0);
	CHECK(profk_span_begin("b") == 0);
	CHECK(profk_span_end("a") == 0);
	inside();
	CHECK(profk_span_end("b") == 0);
	outside();
	BARRIER();
}

static jmp_buf escape;

TRACED static void jumps(void)
{
	CHECK(profk_span_begin("abandoned") == 0);
	longjmp(escape, 1);
}

TRACED static void left_by_longjmp(void)
{
	CHECK(profk_span_begin("kept") == 0);
	if (!setjmp(escape))
		jumps();
	CHECK(profk_span_end("abandoned") == -ENOENT);
	inside();
	CHECK(profk_span_end(NULL) == 0);
	outside();
	BARRIER();
}

TRACED static void across_a_pause_and_a_fork(void)
{
	int status;

	CHECK(profk_span_begin("paused") == 0);
	CHECK(profk_pause() == 0);
	CHECK(profk_span_end("paused") == 0);
	CHECK(profk_resume() == 0);
	outside();
	CHECK(profk_span_begin("forked") == 0);
	if (!fork()) {
		PROFK_SCOPED_SPAN("child");
		inside();
		_exit(0);
	}
	CHECK(wait(&status) > 0 && status == 0);
	CHECK(profk_span_end("forked") == 0);
}

TRACED static void names(void)
{
	static char name[PROFK_MAX_NAME + 2];

	CHECK(profk_mark(NULL) == -EINVAL);
	CHECK(profk_span_begin("") == -EINVAL);
	CHECK(profk_span_end(NULL) == -ENOENT);
	CHECK(profk_span_end("never begun") == -ENOENT);
	memset(name, 'x', PROFK_MAX_NAME + 1);
	CHECK(profk_span_begin(name) == -ENAMETOOLONG);
	CHECK(profk_span_begin(name + 1) == 0);
	CHECK(profk_span_end(name + 1) == 0);
	strcpy(name, "\"a, b\"\x1b[2J");
	CHECK(profk_span_begin(name) == 0);
	strcpy(name, "same address");
	CHECK(profk_span_begin(name) == 0);
	CHECK(profk_span_end("same address") == 0);
}

TRACED static void too_many_names(void)
{
	char name[32];

	for (int i = 0; i < 31000; i++) {
		snprintf(name, sizeof(name), "request %d", i);
		CHECK(profk_mark(name) == (i < 30720 ? 0 : -ENOSPC));
	}
	CHECK(profk_mark("request 7") == 0);
	CHECK(profk_snapshot("full.profk") == 0);
	CHECK(profk_reset() == 0);
	CHECK(profk_mark("request 30999") == 0);
}

TRACED static void deep(void)
{
	int open = 0;

	while (profk_span_begin("level") == 0)
		open++;
	CHECK(open > 65000);
	CHECK(profk_span_begin("level") == -EOVERFLOW);
	while (open--)
		CHECK(profk_span_end("level") == 0);
	outside();
	BARRIER();
}

TRACED static void killed_in_a_span(void)
{
	PROFK_SCOPED_SPAN("waiting");
	CHECK(profk_mark("last words") == 0);
	raise(SIGKILL);
}

TRACED static void interrupts(int signal_number)
{
	PROFK_SCOPED_SPAN("handler");
	BARRIER();
}

TRACED static void under_signals(void)
{
	/* An emulator takes over 50 us to deliver a signal, and would do little else. */
	const long interval_us = 50 * strtol(getenv("SLOWNESS") ?: "1", NULL, 10);

	signal(SIGALRM, interrupts);
	ualarm(interval_us, interval_us);
	for (int i = 0; i < 1000; i++)
		through_helpers();
	ualarm(0, 0);
}

TRACED static void repeated_names(void)
{
	for (int i = 0; i < 10000; i++) {
		opens("request");
		CHECK(profk_mark("here") == 0);
		closes("request");
	}
}

int main(int argc, char **argv)
{
	SCENARIO(within_a_function)
	SCENARIO(through_helpers)
	SCENARIO(slow_request)
	SCENARIO(phases)
	SCENARIO(overlapping)
	SCENARIO(left_by_longjmp)
	SCENARIO(across_a_pause_and_a_fork)
	SCENARIO(names)
	SCENARIO(too_many_names)
	SCENARIO(deep)
	SCENARIO(killed_in_a_span)
	SCENARIO(under_signals)
	SCENARIO(repeated_names)
	return 2;
}
