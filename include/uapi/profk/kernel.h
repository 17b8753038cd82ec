/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/* What profmod.ko saw of a process's end: the chunk that it appends to a recording. */
#ifndef PROFK_UAPI_KERNEL_H
#define PROFK_UAPI_KERNEL_H

#include "format.h"

enum profk_fate {
	PROFK_FATE_RUNNING = 0,
	PROFK_FATE_EXIT = 1, /* `code` is the exit code */
	PROFK_FATE_EXEC = 2,
	PROFK_FATE_SIGNAL = 3, /* `code` is the signal */
	PROFK_FATE_FINISHED = 4, /* the process closed the recording, and ran on */
};

enum profk_origin {
	PROFK_ORIGIN_UNKNOWN = 0, /* the signal was sent before the recording began */
	PROFK_ORIGIN_PROCESS = 1,
	PROFK_ORIGIN_KERNEL = 2, /* a fault, a timer, a limit or a terminal */
	PROFK_ORIGIN_OOM = 3,
};

/* As the victim's namespaces see it. A sender outside its pid namespace has no pid or name. */
struct profk_sender {
	__u32 origin; /* the rest is set for PROFK_ORIGIN_PROCESS only */
	__u32 pid;
	__u32 uid;
	__u32 reserved;
	char name[16];
};

/* What ended the wait of a deferred SIGKILL. */
enum profk_release {
	PROFK_RELEASE_NONE = 0,
	PROFK_RELEASE_DONE = 1, /* the process sent itself SIGKILL: its callbacks had returned */
	PROFK_RELEASE_DEADLINE = 2,
	PROFK_RELEASE_SECOND_KILL = 3,
	PROFK_RELEASE_LEFT = 4, /* it called exit or exec, or met another fatal signal */
};

enum profk_kernel_flag {
	PROFK_KERNEL_CORE_DUMPED = 1 << 0,
	/*
	 * A SIGKILL was deferred, and the pages are as they were at that moment. The process may
	 * have gone on to save buffers: those past the header's last_sequence do not count.
	 */
	PROFK_KERNEL_FROZEN = 1 << 1,
};

/* One page, the last of the file. It holds nothing that user space could write. */
struct profk_kernel {
	struct profk_chunk chunk;
	__u32 fate;
	__u32 code;
	__u32 flags;
	__u32 release;
	struct profk_sender sender; /* of the fatal signal, or of the SIGKILL that waits */
	__u64 end_tsc;
	__u64 end_realtime_ns;
	__u64 kill_tsc; /* this and the next two are 0 unless a SIGKILL was deferred */
	__u64 delay_ns; /* the most that it could wait */
	__u64 waited_ns;
	__u64 reserved[3];
};

#endif
