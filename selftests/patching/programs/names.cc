// SPDX-License-Identifier: GPL-2.0
/* C++ names with all the punctuation that a list of patterns uses too. */
#include <cstdlib>

#define TRACED __attribute__((noipa))

extern "C" int plugin_work(int i);

namespace shop
{
struct cart {
	TRACED int operator[](int i) const
	{
		return i;
	}
	TRACED int operator<(int i) const
	{
		return i;
	}
	TRACED int operator,(int i) const
	{
		return i;
	}
};

template <typename A, typename B> TRACED int pair_up(A, B)
{
	return 1;
}

TRACED int add(const char *)
{
	return 1;
}

TRACED int add(const char *, int)
{
	return 1;
}

__attribute__((abi_tag("v2"))) TRACED int tagged()
{
	return 1;
}
} // namespace shop

namespace
{
TRACED int hidden()
{
	return 1;
}
} // namespace

int main(int argc, char **argv)
{
	const shop::cart cart;
	const auto lambda = [](int i) TRACED { return i; };

	for (int i = 0; i < std::atoi(argv[1]); i++) {
		(void)(cart[i] + (cart < i) + (cart, i) + lambda(i));
		shop::pair_up(1, 'c');
		shop::add("");
		shop::add("", 1);
		shop::tagged();
		hidden();
		plugin_work(i);
	}
	return 0;
}
