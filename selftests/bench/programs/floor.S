/* SPDX-License-Identifier: GPL-2.0 */
/* The least that a hook with a timestamp can do, and with BALLAST as many moves besides. */
#ifndef BALLAST
#define BALLAST 0
#endif

.macro CARRY_BALLAST
	.rept	BALLAST / 2
	mov	$1, %eax
	mov	$1, %edx
	.endr
.endm

	.text
	.globl	__cyg_profile_func_enter, __cyg_profile_func_exit
	.type	__cyg_profile_func_enter, @function
	.type	__cyg_profile_func_exit, @function
	.balign	64
__cyg_profile_func_enter:
__cyg_profile_func_exit:
	CARRY_BALLAST
	rdtsc
	ret

	.globl	__fentry__, profk_return_hook
	.type	__fentry__, @function
	.type	profk_return_hook, @function
	.balign	64
__fentry__:
profk_return_hook:
	push	%rax
	push	%rdx
	CARRY_BALLAST
	rdtsc
	pop	%rdx
	pop	%rax
	ret

	.section .note.GNU-stack, "", @progbits
