/* SPDX-License-Identifier: MIT */
/* For hooks.S: adds a call to the totals of its path, under mode=profile. See totals.c. */

/* The top frame's link, after FIND_LINK. */
#define LINK THREAD_FLOOR + FRAME_SIZE(thread, %rcx)

.macro READ_TSC
	rdtsc
	shl	$32, %rdx
	or	%rdx, %rax
.endm

/*
 *	if this is not mode=profile, or the thread is not in this recording: slow path
 *	every 65536th event: slow path, which renews the clock and the event count's base
 */
.macro LOCATE_totals full, hook
	cmpq	$0, profk_process + PROCESS_PATHS(%rip)
	je	.L\hook\()_slow
	mov	%fs:LOCAL_GENERATION(thread), %rax
	cmp	profk_process + PROCESS_GENERATION(%rip), %rax
	jne	.L\hook\()_slow
	mov	%fs:LOCAL_THREAD(thread), thread
	cmpw	$0, THREAD_STATE + 4(thread)
	je	.L\hook\()_slow
	mov	THREAD_STATE(thread), %ecx
	FIND_TOP \full, .L\hook\()_slow
.endm

/* The links follow the frames, at 4 bytes each. Uses up `top`, and loads the link into %edx. */
.macro FIND_LINK
	imul	$FRAME_SIZE, THREAD_CAPACITY(thread), %eax
	shr	$FRAME_SHIFT - 2, %ecx
	add	%eax, %ecx
	mov	LINK, %edx
.endm

/*
 *	commit thread->state
 * and then, in a section of its own, so that it happens once, and never after a stop or a fork:
 *	if that recording still goes on: commit path->field += %r8
 */
.macro COMMIT_AND_ADD hook, step, field
	RSEQ_DESCRIPTOR .L\hook\()_add_section, .L\hook\()_add_start, .L\hook\()_add_end, .L\hook\()_add_abort
	mov	profk_local@gottpoff(%rip), %rcx
	mov	%fs:LOCAL_GENERATION(%rcx), %rcx
	mov	\step(%rip), %rdx
	add	%rdx, THREAD_STATE(thread)
.L\hook\()_totals_end:
	mov	__rseq_offset@GOTPCREL(%rip), %r9
	mov	(%r9), %r9
1:	lea	.L\hook\()_add_section(%rip), %rdx
	mov	%rdx, %fs:RSEQ_CS(%r9)
.L\hook\()_add_start:
	cmp	profk_process + PROCESS_GENERATION(%rip), %rcx
	jne	.L\hook\()_add_end
	add	%r8, \field(%rax)
.L\hook\()_add_end:
	.subsection 1
	RSEQ_ABORT_LABEL .L\hook\()_add_abort
	jmp	1b
	.subsection 0
.endm

/*
 *	look for the path (top frame's path, function) along its hash chain
 *	if there is none: slow path
 *	store the link to it
 */
.macro ENTRY_totals hook, function:vararg
	READ_TSC
	mov	%rax, ABOVE_TOP(ENTRY_TSC)
	mov	\function, %r8
	FIND_LINK
	imul	$PATH_HASH_FACTOR, %edx, %eax
	add	%r8d, %eax
	imul	$PATH_HASH_FACTOR, %eax, %eax
	shr	$32 - PATH_HASH_BITS, %eax
	shl	$2, %eax
	add	.Lpath_chains(%rip), %rax
2:	mov	PATH_NEXT(%rax), %eax
	test	%eax, %eax
	jz	.L\hook\()_slow
	mov	%eax, 4 + LINK
	shl	$PATH_SHIFT, %rax
	add	profk_process + PROCESS_PATHS(%rip), %rax
	cmp	PATH_FUNCTION(%rax), %r8
	jne	2b
	cmp	PATH_PARENT(%rax), %rdx /* and flags == 0 */
	jne	2b
	mov	$1, %r8d
	COMMIT_AND_ADD \hook, .Lentry_step, PATH_CALLS
.endm

/*
 *	if the TSC went back, or the call is detached: slow path
 */
.macro EXIT_totals hook, function:vararg
	READ_TSC
	sub	TOP(ENTRY_TSC), %rax
	js	.L\hook\()_slow
	mov	%rax, %r8
	FIND_LINK
	test	%edx, %edx
	js	.L\hook\()_slow
	imul	$1 << PATH_SHIFT, %rdx, %rax
	add	profk_process + PROCESS_PATHS(%rip), %rax
	COMMIT_AND_ADD \hook, .Lexit_step, PATH_TICKS
.endm

	.pushsection .data.rel.ro, "aw"
	.balign	8
.Lpath_chains:
	.quad	profk_path_chains - PATH_NEXT /* so that a chain's start reads like a `next` field */
	.popsection

#undef LINK
