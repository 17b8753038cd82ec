// SPDX-License-Identifier: GPL-2.0
/* Begins spans in a constructor and with the macro, and leaves both by exceptions. */
#include <profk.h>

#include "selftests/support/scenario.h"

extern "C" TRACED void inside()
{
	BARRIER();
}

extern "C" TRACED void outside()
{
	BARRIER();
}

struct guard {
	TRACED guard()
	{
		CHECK(profk_span_begin("guarded") == 0);
	}

	TRACED ~guard()
	{
		CHECK(profk_span_end("guarded") == 0);
	}
};

extern "C" TRACED void throws(int round)
{
	PROFK_SCOPED_SPAN("scoped");

	inside();
	if (round % 2)
		throw round;
}

int main()
{
	for (int round = 0; round < 10; round++) {
		try {
			guard held;

			throws(round);
		} catch (int) {
			BARRIER();
		}
		outside();
	}
}
