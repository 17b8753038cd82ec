// SPDX-License-Identifier: GPL-2.0
/* Without PIE, this makes the program's PLT entry the address of run() in every object. */
long run(long count);

int main(void)
{
	long (*volatile pointer)(long count) = run;

	return pointer(4) != 4;
}
