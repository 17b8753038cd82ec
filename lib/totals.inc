/* SPDX-License-Identifier: MIT */
/* For hooks.S: adds a call to the totals of its path, under mode=profile. See totals.c. */

#define rseq %r8
#define link %r11 /* once `top` has served */

/*
 *	if this is not mode=profile, or the thread is not in this recording: slow path
 *	every 65536th event: slow path, which renews the clock and the event count's base
 */
.macro LOCATE_totals full, hook
	mov	%rax, rseq
	cmpq	$0, profk_process + PROCESS_PATHS(%rip)
	je	.L\hook\()_slow
	mov	%fs:LOCAL_GENERATION(thread), %rax
	cmp	profk_process + PROCESS_GENERATION(%rip), %rax
	jne	.L\hook\()_slow
	mov	%fs:LOCAL_THREAD(thread), thread
	mov	THREAD_STATE(thread), state
	mov	state, %rax
	shr	$32, %rax
	test	%ax, %ax
	jz	.L\hook\()_slow
	FIND_TOP \full, .L\hook\()_slow
.endm

/* Sets `link` to the place of the top frame's link, and %edx to that link. */
.macro FIND_LINK
	mov	THREAD_CAPACITY(thread), %eax
	shl	$FRAME_SHIFT, %rax
	lea	THREAD_FLOOR + FRAME_SIZE(thread, %rax), link
	mov	depth, %eax
	lea	(link, %rax, 4), link
	mov	(link), %edx
.endm

/*
 *	commit thread->state
 * and then, in a section of its own, so that it happens once, and never after a stop or a fork:
 *	if the thread is still in this recording: commit path->field += %rcx
 */
.macro COMMIT_AND_ADD hook, step, field
	RSEQ_DESCRIPTOR .L\hook\()_add_section, .L\hook\()_add_start, .L\hook\()_add_end, .L\hook\()_add_abort
	add	\step(%rip), state
	mov	state, THREAD_STATE(thread)
.L\hook\()_totals_end:
	mov	profk_local@gottpoff(%rip), thread
1:	lea	.L\hook\()_add_section(%rip), %rdx
	mov	%rdx, RSEQ_CS(rseq)
.L\hook\()_add_start:
	mov	%fs:LOCAL_GENERATION(thread), %rdx
	cmp	profk_process + PROCESS_GENERATION(%rip), %rdx
	jne	.L\hook\()_add_end
	add	%rcx, \field(%rax)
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
.macro ENTRY_totals hook
	READ_TSC
	mov	%rax, FRAME_SIZE + FRAME_ENTRY_TSC(top)
	FIND_LINK
	imul	$PATH_HASH_FACTOR, %edx, %eax
	add	%ecx, %eax
	imul	$PATH_HASH_FACTOR, %eax, %eax
	shr	$32 - PATH_HASH_BITS, %eax
	shl	$2, %eax
	add	.Lpath_chains(%rip), %rax
2:	mov	PATH_NEXT(%rax), %eax
	test	%eax, %eax
	jz	.L\hook\()_slow
	mov	%eax, 4(link)
	shl	$PATH_SHIFT, %rax
	add	profk_process + PROCESS_PATHS(%rip), %rax
	cmp	PATH_FUNCTION(%rax), %rcx
	jne	2b
	cmp	PATH_PARENT(%rax), %rdx /* and flags == 0 */
	jne	2b
	mov	$1, %ecx
	COMMIT_AND_ADD \hook, .Lentry_step, PATH_CALLS
.endm

/*
 *	if the TSC went back, or the call is detached: slow path
 */
.macro EXIT_totals hook
	READ_TSC
	sub	FRAME_ENTRY_TSC(top), %rax
	js	.L\hook\()_slow
	mov	%rax, %rcx
	FIND_LINK
	test	%edx, %edx
	js	.L\hook\()_slow
	mov	%rdx, %rax
	shl	$PATH_SHIFT, %rax
	add	profk_process + PROCESS_PATHS(%rip), %rax
	COMMIT_AND_ADD \hook, .Lexit_step, PATH_TICKS
.endm

	.pushsection .data.rel.ro, "aw"
	.balign	8
.Lpath_chains:
	.quad	profk_path_chains - PATH_NEXT /* so that a chain's start reads like a `next` field */
	.popsection

#undef rseq
#undef link
