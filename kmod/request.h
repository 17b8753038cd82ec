/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a system call that sends a signal, in any of the three x86 conventions. */
#ifndef PROFMOD_REQUEST_H
#define PROFMOD_REQUEST_H

#include <linux/pid.h>
#include <linux/ptrace.h>

enum signal_call {
	CALL_OTHER,
	CALL_KILL,
	CALL_TKILL,
	CALL_TGKILL,
	CALL_SIGQUEUE,
	CALL_TGSIGQUEUE,
	CALL_PIDFD,
};

enum kill_scope {
	SCOPE_THREAD,
	SCOPE_PROCESS,
	SCOPE_GROUP,
	SCOPE_ALL,
};

struct kill_request {
	enum kill_scope scope;
	struct pid *target; /* NULL for SCOPE_ALL */
	bool queued; /* the sender wrote the siginfo */
	/* Zeroing these registers makes it a call that checks everything, and sends nothing. */
	unsigned long *signal;
	unsigned long *siginfo; /* NULL if it can stay */
};

/* What the current task's system call of this number is. */
enum signal_call request_classify(long number);

/* Under RCU, as long as the target is used. False unless it surely sends SIGKILL to someone. */
bool request_decode(struct kill_request *request, enum signal_call call, struct pt_regs *regs);

#endif
