/* SPDX-License-Identifier: MIT */
/*
 * For GNU ld and lld: gathers the counters that are sums between the page boundaries of gcc.c.
 * The other kinds hold pointers, or do not add up.
 */
SECTIONS
{
	.profk.counters : {
		KEEP(*(.bss.__gcov0))
		*(.bss.__gcov[0125].* .lbss.__gcov[0125].*)
		KEEP(*(.bss.__gcov5_))
	}
}
INSERT BEFORE .bss;
