/* SPDX-License-Identifier: MIT */
/*
 * The hooks that instrumented code calls. Each handles the common case in one rseq section:
 *
 *	buffer = lanes[cpu]
 *	if buffer does not end with this thread's latest event: slow path
 *	if the top frame is not the caller (entry), or not this call (exit): slow path
 *	if the stack or the buffer is full, or the last event is long ago: slow path
 *	store the event, and for an entry the frame
 *	commit thread->state
 *
 * An aborted section takes the slow path too, in calls.c, which always makes progress.
 */
#include "layout.h"
#include "rseq.inc"

#define buffer %r8
#define thread %r9
#define state %r10
#define depth %r10d
#define top %r11

/* How far the fast path looks for a function's return address. */
#define SHORT_SEARCH_BYTES 256

/* Leaves the TLS offset in `thread`. The section must begin straight after. */
.macro ARM descriptor, slow
	mov	profk_local@gottpoff(%rip), thread
	mov	%fs:LOCAL_FAST_RSEQ(thread), %rax
	test	%rax, %rax
	jz	\slow
	lea	\descriptor(%rip), %rdx
	mov	%rdx, RSEQ_CS(%rax)
.endm

/* Sets `buffer`, `thread`, `state` and `top`. \full is the jump for a depth without a frame. */
.macro LOCATE full, slow
	movslq	RSEQ_CPU_ID(%rax), %rax
	lea	profk_process + PROCESS_LANES(%rip), buffer
	mov	(buffer, %rax, 8), buffer
	test	buffer, buffer
	jz	\slow
	mov	%fs:LOCAL_TOKEN(thread), %rax
	cmp	BUFFER_OWNER(buffer), %rax
	jne	\slow
	mov	%fs:LOCAL_THREAD(thread), thread
	mov	THREAD_STATE(thread), state
	cmp	BUFFER_OWNER_STATE(buffer), state
	jne	\slow
	cmp	THREAD_CAPACITY(thread), depth
	\full	\slow
	mov	depth, %eax
	shl	$FRAME_SHIFT, %rax
	lea	THREAD_FLOOR(thread, %rax), top
.endm

/* Stores the event of the function in %rcx, and commits. */
.macro APPEND is_entry, slow
	shl	$EVENT_ADDRESS_SHIFT, %rcx
	.if \is_entry
	add	.Lentry_step(%rip), state
	.else
	add	.Lexit_step(%rip), state
	or	$EVENT_EXIT, %rcx
	.endif
	rdtsc
	shl	$32, %rdx
	or	%rdx, %rax
	mov	%rax, %rdx
	sub	BUFFER_LAST_TSC(buffer), %rdx
	cmp	$EVENT_MAX_TICKS, %rdx
	ja	\slow
	or	%rdx, %rcx
	mov	BUFFER_USED(buffer), %edx
	cmp	BUFFER_LAST_SLOT(buffer), %edx
	ja	\slow
	mov	state, BUFFER_OWNER_STATE(buffer)
	mov	%rcx, (buffer, %rdx)
	mov	%rax, BUFFER_LAST_TSC(buffer)
	.if \is_entry
	mov	%rax, FRAME_SIZE + FRAME_ENTRY_TSC(top)
	.endif
	add	$8, %edx
	mov	%edx, BUFFER_USED(buffer)
	mov	state, THREAD_STATE(thread)
.endm

.macro BEGIN_HOOK name
	.globl	\name
	.type	\name, @function
\name:
	endbr64
#ifdef PROFK_STATIC
	/* A static program runs its ifunc resolvers before it has thread-local storage. */
	cmpb	$0, profk_constructor_ran(%rip)
	je	.Lreturn_at_once
#endif
.endm

/* ---- -finstrument-functions: ordinary calls, with the function in %rdi and its caller in %rsi ---- */

.macro CYG_SLOW_PATH handler
	cmpl	$0, profk_process + PROCESS_OFF(%rip)
	jne	1f
	mov	%rsp, %rdx
	jmp	\handler
1:	ret
.endm

	.cfi_startproc
	.balign	64
.Lenter_start:
	/* Not a direct call from the top frame. That frame is still open in three cases. */
.Lenter_indirect:
	test	depth, depth
	jz	.Lenter_push
	cmp	%rsp, %rax
	jb	.Lenter_slow
	je	.Lenter_inlined
	/* The return address lies below it: a callback, or a call with stack arguments. */
	lea	SHORT_SEARCH_BYTES(%rsp), %rdx
	cmp	%rdx, %rax
	cmova	%rdx, %rax
	mov	%rsp, %rdx
1:	add	$8, %rdx
	cmp	%rax, %rdx
	ja	.Lenter_slow
	cmp	(%rdx), %rsi
	jne	1b
	/* Code that ran since a longjmp would have overwritten the top frame's return address. */
	mov	FRAME_STACK_POINTER - FRAME_SIZE(top), %rax
	mov	%rax, %rdx
	sub	%rsp, %rdx
	cmp	$NEARBY_STACK_BYTES, %rdx
	ja	.Lenter_push
	mov	FRAME_CALLER(top), %edx
	cmp	(%rax), %edx
	je	.Lenter_push
	cmp	FRAME_CALLER - FRAME_SIZE(top), %edx
	je	.Lenter_push
	jmp	.Lenter_slow
	/* Or this function was inlined into it, and is not open there already. */
.Lenter_inlined:
	cmp	FRAME_CALLER(top), %esi
	jne	.Lenter_slow
	mov	(%rsp), %rax
	mov	%rax, %rdx
	sub	%rdi, %rdx
	cmp	$PROLOGUE_BYTES, %rdx
	jb	.Lenter_slow
	mov	top, %rdx
1:	cmp	FRAME_HOOK_SITE(%rdx), %eax
	je	.Lenter_slow
	sub	$FRAME_SIZE, %rdx
	cmp	FRAME_STACK_POINTER(%rdx), %rsp
	je	1b
	jmp	.Lenter_push

	.balign	64
BEGIN_HOOK __cyg_profile_func_enter
	ARM	.Lenter_section, .Lenter_slow
	LOCATE	jae, .Lenter_slow
	/* A direct call put its return address where the caller's own hook call had. */
	mov	FRAME_STACK_POINTER(top), %rax
	lea	-1(%rax), %rdx
	sub	%rsp, %rdx
	cmp	$NEARBY_STACK_BYTES, %rdx
	jae	.Lenter_indirect
	cmp	(%rax), %rsi
	jne	.Lenter_indirect
.Lenter_push:
	mov	(%rsp), %eax
	mov	%rdi, FRAME_SIZE + FRAME_FUNCTION(top)
	mov	%rsp, FRAME_SIZE + FRAME_STACK_POINTER(top)
	mov	%esi, FRAME_SIZE + FRAME_CALLER(top)
	mov	%eax, FRAME_SIZE + FRAME_HOOK_SITE(top)
	mov	%rdi, %rcx
	APPEND	1, .Lenter_slow
.Lenter_end:
	ret
	RSEQ_ABORT_LABEL .Lenter_slow
	CYG_SLOW_PATH profk_cyg_entry
	.cfi_endproc
	.size	__cyg_profile_func_enter, . - __cyg_profile_func_enter
	RSEQ_DESCRIPTOR .Lenter_section, .Lenter_start, .Lenter_end, .Lenter_slow

	.balign	64
BEGIN_HOOK __cyg_profile_func_exit
	.cfi_startproc
	ARM	.Lexit_section, .Lexit_slow
.Lexit_start:
	LOCATE	ja, .Lexit_slow
	cmp	FRAME_FUNCTION(top), %rdi
	jne	.Lexit_slow
	cmp	FRAME_STACK_POINTER(top), %rsp
	jbe	1f
	/* Above its frame: right only if the function jumped here, as its last act. */
	cmp	(%rsp), %rsi
	jne	.Lexit_slow
	cmp	FRAME_STACK_POINTER - FRAME_SIZE(top), %rsp
	ja	.Lexit_slow
1:	mov	%rdi, %rcx
	APPEND	0, .Lexit_slow
.Lexit_end:
	ret
	RSEQ_ABORT_LABEL .Lexit_slow
	CYG_SLOW_PATH profk_cyg_exit
	.cfi_endproc
	.size	__cyg_profile_func_exit, . - __cyg_profile_func_exit
	RSEQ_DESCRIPTOR .Lexit_section, .Lexit_start, .Lexit_end, .Lexit_slow

/*
 * ---- gcc's -pg -mfentry -minstrument-return=call ----
 *
 * The compiler does not know that these are calls, so every register must survive, and the stack
 * may have any alignment. (%rsp) points into the function; 8(%rsp) is its return address.
 */

#define SAVED_BYTES 56

.macro SAVE_IN_RED_ZONE
	mov	%rax, -8(%rsp)
	mov	%rdx, -16(%rsp)
	mov	%rcx, -24(%rsp)
	mov	%r8, -32(%rsp)
	mov	%r9, -40(%rsp)
	mov	%r10, -48(%rsp)
	mov	%r11, -56(%rsp)
.endm

.macro RESTORE_AND_RETURN
	mov	-8(%rsp), %rax
	mov	-16(%rsp), %rdx
	mov	-24(%rsp), %rcx
	mov	-32(%rsp), %r8
	mov	-40(%rsp), %r9
	mov	-48(%rsp), %r10
	mov	-56(%rsp), %r11
	ret
.endm

/* The handler uses general registers only. */
.macro FENTRY_SLOW_PATH handler, done
	cmpl	$0, profk_process + PROCESS_OFF(%rip)
	jne	\done
	mov	%rbp, -SAVED_BYTES - 8(%rsp)
	.cfi_offset %rbp, -SAVED_BYTES - 16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	sub	$SAVED_BYTES + 8, %rsp
	push	%rdi
	push	%rsi
	and	$-16, %rsp
	mov	(%rbp), %rdi
	lea	8(%rbp), %rsi
	call	\handler
	mov	-SAVED_BYTES - 16(%rbp), %rdi
	mov	-SAVED_BYTES - 24(%rbp), %rsi
	mov	%rbp, %rsp
	.cfi_def_cfa_register %rsp
	mov	-SAVED_BYTES - 8(%rsp), %rbp
	.cfi_restore %rbp
	jmp	\done
.endm

	.balign	64
BEGIN_HOOK __fentry__
	.cfi_startproc
	SAVE_IN_RED_ZONE
	ARM	.Lfentry_section, .Lfentry_slow
.Lfentry_start:
	LOCATE	jae, .Lfentry_slow
	/* The top frame is open if it lies above this one, and its return address is in place. */
	lea	8(%rsp), %rcx
	mov	FRAME_STACK_POINTER(top), %rax
	mov	%rax, %rdx
	sub	%rcx, %rdx
	jbe	.Lfentry_slow
	cmp	$NEARBY_STACK_BYTES, %rdx
	ja	1f
	mov	(%rax), %eax
	cmp	FRAME_CALLER(top), %eax
	jne	.Lfentry_slow
1:	mov	%rcx, FRAME_SIZE + FRAME_STACK_POINTER(top)
	mov	(%rcx), %eax
	mov	%rax, FRAME_SIZE + FRAME_CALLER(top) /* and hook_site = 0 */
	mov	(%rsp), %rcx
	mov	%rcx, FRAME_SIZE + FRAME_FUNCTION(top)
	APPEND	1, .Lfentry_slow
.Lfentry_end:
	RESTORE_AND_RETURN
	RSEQ_ABORT_LABEL .Lfentry_slow
	FENTRY_SLOW_PATH profk_fentry_entry, .Lfentry_end
	.cfi_endproc
	.size	__fentry__, . - __fentry__
	RSEQ_DESCRIPTOR .Lfentry_section, .Lfentry_start, .Lfentry_end, .Lfentry_slow

	.balign	64
	.globl	profk_return_hook /* for stub/return.S */
	.type	profk_return_hook, @function
profk_return_hook:
BEGIN_HOOK __return__
	.cfi_startproc
	SAVE_IN_RED_ZONE
	ARM	.Lreturn_section, .Lreturn_slow
.Lreturn_start:
	LOCATE	ja, .Lreturn_slow
	lea	8(%rsp), %rax
	cmp	FRAME_STACK_POINTER(top), %rax
	jne	.Lreturn_slow
	cmpl	$0, FRAME_HOOK_SITE(top)
	jne	.Lreturn_slow
	mov	FRAME_FUNCTION(top), %rcx
	APPEND	0, .Lreturn_slow
.Lreturn_end:
	RESTORE_AND_RETURN
	RSEQ_ABORT_LABEL .Lreturn_slow
	FENTRY_SLOW_PATH profk_fentry_exit, .Lreturn_end
	.cfi_endproc
	.size	__return__, . - __return__
	RSEQ_DESCRIPTOR .Lreturn_section, .Lreturn_start, .Lreturn_end, .Lreturn_slow

#ifdef PROFK_STATIC
.Lreturn_at_once:
	ret
#else
/*
 * glibc has empty hooks of these names. A program that was linked without profk asks for glibc's
 * version, and a plugin that asked for none would get glibc's hook. So each has both versions.
 */
.macro EXPORT_TWICE name, glibc_version
	.globl	\name\()_of_glibc
	.type	\name\()_of_glibc, @function
	.set	\name\()_of_glibc, \name
	.symver	\name\()_of_glibc, \name@\glibc_version, remove
	.symver	\name, \name@@@PROFK_1
.endm
	EXPORT_TWICE __cyg_profile_func_enter, GLIBC_2.2.5
	EXPORT_TWICE __cyg_profile_func_exit, GLIBC_2.2.5
	EXPORT_TWICE __fentry__, GLIBC_2.13
#endif

	.section .rodata
	.balign	8
.Lentry_step:
	.quad	(1 << 32) + 1
.Lexit_step:
	.quad	(1 << 32) - 1
