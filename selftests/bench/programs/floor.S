/* SPDX-License-Identifier: GPL-2.0 */
/* The least that a hook with a timestamp can do. */
	.text
	.globl	__cyg_profile_func_enter, __cyg_profile_func_exit
	.type	__cyg_profile_func_enter, @function
	.type	__cyg_profile_func_exit, @function
	.balign	64
__cyg_profile_func_enter:
__cyg_profile_func_exit:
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
	rdtsc
	pop	%rdx
	pop	%rax
	ret

	.section .note.GNU-stack, "", @progbits
