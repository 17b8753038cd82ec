/* SPDX-License-Identifier: MIT */
/* For hooks.S: stores a call as events in the CPU's buffer, under mode=ring and mode=stream. */

#define buffer %r8

/*
 *	buffer = lanes[cpu]
 *	if there is none, as under mode=profile: try the other way
 *	if it does not end with this thread's latest event: slow path
 */
.macro LOCATE_events full, hook
	movslq	RSEQ_CPU_ID(%rax), %rax
	lea	profk_process + PROCESS_LANES(%rip), buffer
	mov	(buffer, %rax, 8), buffer
	test	buffer, buffer
	jz	.L\hook\()_totals
	mov	%fs:LOCAL_TOKEN(thread), %rax
	cmp	BUFFER_OWNER(buffer), %rax
	jne	.L\hook\()_slow
	mov	%fs:LOCAL_THREAD(thread), thread
	mov	THREAD_STATE(thread), state
	cmp	BUFFER_OWNER_STATE(buffer), state
	jne	.L\hook\()_slow
	FIND_TOP \full, .L\hook\()_slow
.endm

/*
 *	if the last event is long ago, or the buffer is full: slow path
 *	store the event, in the order that format.h gives
 *	commit thread->state
 */
.macro APPEND is_entry, hook
	READ_TSC
	mov	%rax, %rdx
	sub	BUFFER_LAST_TSC(buffer), %rdx
	cmp	$EVENT_MAX_TICKS, %rdx
	ja	.L\hook\()_slow
	or	%rdx, %rcx
	mov	BUFFER_USED(buffer), %edx
	cmp	BUFFER_LAST_SLOT(buffer), %edx
	ja	.L\hook\()_slow
	mov	state, BUFFER_OWNER_STATE(buffer)
	mov	%rcx, (buffer, %rdx)
	mov	%rax, BUFFER_LAST_TSC(buffer)
	.if \is_entry
	mov	%rax, FRAME_SIZE + FRAME_ENTRY_TSC(top)
	.endif
	add	$8, %edx
	mov	%edx, BUFFER_USED(buffer)
	mov	state, THREAD_STATE(thread)
.L\hook\()_events_end:
.endm

.macro ENTRY_events hook
	shl	$EVENT_ADDRESS_SHIFT, %rcx
	add	.Lentry_step(%rip), state
	APPEND	1, \hook
.endm

.macro EXIT_events hook
	shl	$EVENT_ADDRESS_SHIFT, %rcx
	or	$EVENT_EXIT, %rcx
	add	.Lexit_step(%rip), state
	APPEND	0, \hook
.endm

#undef buffer
