/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/* How a recording describes the ELF objects that its process loaded. */
#ifndef PROFK_UAPI_OBJECT_H
#define PROFK_UAPI_OBJECT_H

#include <linux/types.h>

#define PROFK_BUILD_ID_MAX 64

/* The payload of a PROFK_NOTE_OBJECT. */
struct profk_object_note {
	__u64 load_tsc; /* no later than its first event; 0 if it was there from the start */
	__u64 unload_tsc; /* 0 while loaded */
	__u64 start; /* of its mapped range */
	__u64 end;
	__u64 bias; /* run-time address less ELF address */
	__u32 build_id_size;
	__u32 flags;
	__u8 build_id[PROFK_BUILD_ID_MAX];
	char path[]; /* ended by a NUL */
};

#endif
