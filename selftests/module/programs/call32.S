/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A static 32-bit program. Reads a system call's number and four arguments from standard input, as
 * five words; an argument of -2 stands for the address of a siginfo that follows them. Exits with
 * the call's errno, or with 99 if the call changed an argument's register.
 */
#define WORDS_AND_SIGINFO (5 * 4 + 128)

	.globl	_start
_start:
	mov	$3, %eax /* read */
	xor	%ebx, %ebx
	mov	$call, %ecx
	mov	$WORDS_AND_SIGINFO, %edx
	int	$0x80
	.irp	at, 12, 16
	cmpl	$-2, call + \at
	jne	1f
	movl	$call + 20, call + \at
1:
	.endr

	mov	call, %eax
	mov	call + 4, %ebx
	mov	call + 8, %ecx
	mov	call + 12, %edx
	mov	call + 16, %esi
	int	$0x80

	xor	call + 4, %ebx
	xor	call + 8, %ecx
	xor	call + 12, %edx
	xor	call + 16, %esi
	or	%ecx, %ebx
	or	%edx, %ebx
	or	%esi, %ebx
	mov	$99, %ebx
	jnz	2f
	mov	%eax, %ebx
	neg	%ebx
2:	mov	$1, %eax /* exit */
	int	$0x80

	.lcomm	call, WORDS_AND_SIGINFO
	.section .note.GNU-stack, "", @progbits
