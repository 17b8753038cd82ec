// SPDX-License-Identifier: GPL-2.0
/*
 * Calls gcc's two hooks with every register holding a known value, on a stack of each alignment,
 * often enough to pass through the start of a recording, full buffers and a growing shadow stack.
 */
#include <errno.h>
#include <stdint.h>

#include "selftests/support/scenario.h"

#define GENERAL "rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15"
#define VECTOR "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"

struct registers {
	uint64_t general[16];
	uint64_t vector[16][4];
	uint64_t x87;
};

struct registers given, found;

void through_hooks(void);

/* clang-format off */
__asm__(".macro EACH general, vector\n"
	"	.set offset, 0\n"
	"	.irp r, " GENERAL "\n"
	"	\\general \\r\n"
	"	.set offset, offset + 8\n"
	"	.endr\n"
	"	.irp n, " VECTOR "\n"
	"	\\vector \\n\n"
	"	.endr\n"
	".endm\n"
	".macro LOAD r; mov given + offset(%rip), %\\r; .endm\n"
	".macro KEEP r; mov %\\r, found + offset(%rip); .endm\n"
	".macro LOAD_VECTOR n; vmovdqu given + 128 + 32 * \\n(%rip), %ymm\\n; .endm\n"
	".macro KEEP_VECTOR n; vmovdqu %ymm\\n, found + 128 + 32 * \\n(%rip); .endm\n"
	".text\n"
	".type probe, @function\n"
	"probe:\n"
	"	call *__fentry__@GOTPCREL(%rip)\n"
	"	call __return__\n"
	"	ret\n"
	".size probe, . - probe\n"
	"through_hooks:\n"
	"	.irp r, rbx, rbp, r12, r13, r14, r15; push %\\r; .endr\n"
	"	EACH LOAD, LOAD_VECTOR\n"
	"	fildq given + 640(%rip)\n"
	"	call probe\n"
	"	push %rax\n"
	"	call probe\n"
	"	add $8, %rsp\n"
	"	fistpq found + 640(%rip)\n"
	"	EACH KEEP, KEEP_VECTOR\n"
	"	.irp r, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr\n"
	"	ret\n");
/* clang-format on */

UNTRACED static void check_registers(void)
{
	static uint64_t value;
	uint64_t *words = (uint64_t *)&given;

	for (size_t i = 0; i < sizeof(given) / sizeof(*words); i++)
		words[i] = ++value * 0x9e3779b97f4a7c15;
	given.general[15] = 0;
	errno = EDOM;
	through_hooks();
	CHECK(errno == EDOM);
	CHECK(!memcmp(&given, &found, sizeof(given)));
}

TRACED static void descend(int depth)
{
	check_registers();
	if (depth)
		descend(depth - 1);
	BARRIER();
}

UNTRACED int main(void)
{
	for (int i = 0; i < 4000; i++)
		check_registers();
	descend(999);
	return 0;
}
