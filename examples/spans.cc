// SPDX-License-Identifier: MIT
/*
 * A program that is not instrumented, and names its own phases.
 *
 *	./spans
 *	profk-dump report --tree
 */
#include <algorithm>
#include <cstdio>
#include <profk.h>
#include <string>
#include <vector>

static std::vector<unsigned int> generate()
{
	PROFK_SCOPED_SPAN("generate");
	std::vector<unsigned int> numbers(100000);
	unsigned int state = 1;

	for (unsigned int &number : numbers)
		number = state = state * 1664525 + 1013904223;
	return numbers;
}

int main()
{
	for (const std::string method : { "sort", "stable_sort" }) {
		PROFK_SCOPED_SPAN(("try " + method).c_str());
		std::vector<unsigned int> numbers = generate();

		profk_span_begin("order");
		if (method == "sort")
			std::sort(numbers.begin(), numbers.end());
		else
			std::stable_sort(numbers.begin(), numbers.end());
		profk_span_end("order");
		std::printf("%s: the median is %u\n", method.c_str(), numbers[numbers.size() / 2]);
	}
	profk_mark("done");
}
