// SPDX-License-Identifier: GPL-2.0
/* Counts the function records of the XRay FDR log on standard input, as llvm-xray does slowly. */
#include <stdio.h>

#define HEADER_SIZE 32

int main(void)
{
	unsigned char bytes[HEADER_SIZE];
	long events = 0;

	if (!fread(bytes, HEADER_SIZE, 1, stdin))
		return 1;
	/* A function record has 8 bytes. Metadata has 16, and its lowest bit set. */
	while (fread(bytes, 8, 1, stdin)) {
		if (!(bytes[0] & 1))
			events++;
		else if (!fread(bytes, 8, 1, stdin))
			return 1;
	}
	printf("%ld\n", events);
	return 0;
}
