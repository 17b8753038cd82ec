// SPDX-License-Identifier: GPL-2.0
/* Prints results that pass through each kind of register, for comparison with a plain build. */
#include <complex.h>
#include <errno.h>
#include <stdarg.h>

#include "selftests/support/scenario.h"

/* No noipa: -fipa-ra lets callers keep values in registers that these seem not to touch. */
#define SEPARATE __attribute__((noinline))

typedef float four_floats __attribute__((vector_size(16)));

SEPARATE static double mix(double a, float b, double c, double d, double e, double f, double g,
			   double h)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

SEPARATE static long double complex extended(long double x)
{
	return x / 3 + x * I;
}

SEPARATE static four_floats doubled(four_floats values)
{
	return values + values;
}

SEPARATE static __int128 squared(long n)
{
	return (__int128)n * n << 40;
}

SEPARATE static double sum(int count, ...)
{
	double total = 0;
	va_list values;

	va_start(values, count);
	while (count--)
		total += va_arg(values, double);
	va_end(values);
	return total;
}

SEPARATE static long with_static_chain(long n)
{
#ifdef __clang__
	return n + 5;
#else
	SEPARATE long nested(long m)
	{
		return n + m;
	}
	return nested(5);
#endif
}

int main(int argc, char **argv)
{
	long double total = 0;
	long a = argc, b = 2, c = 3, d = 5, e = 7, f = 11;

	errno = EDOM;
	for (int i = 0; i < 3000; i++) {
		total += mix(i, 1, 2, 3, 4, 5, 6, i) + sum(3, 0.5, 1.5, (double)i);
		total += creall(extended(i)) + cimagl(extended(i));
		total += doubled((four_floats){ 1, 2, 3, i })[3] + (long)(squared(i) >> 50);
		a += with_static_chain(b), b ^= c + i, c += d, d ^= e, e += f, f ^= a & 0xff;
	}
	printf("%La %ld %ld %ld %ld %ld %ld %d\n", total, a, b, c, d, e, f, errno);
	return 0;
}
