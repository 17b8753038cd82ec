/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The generic netlink family of profmod.ko. A socket sees a recording if whoever opened the socket
 * owns the recording or has CAP_DAC_OVERRIDE, and the caller's pid namespace shows its process.
 * Requests with unknown attributes are refused; replies may gain attributes.
 */
#ifndef PROFK_UAPI_NETLINK_H
#define PROFK_UAPI_NETLINK_H

#include "device.h"

#define PROFK_GENL_NAME "profmod"
#define PROFK_GENL_VERSION 1

enum profk_command {
	PROFK_CMD_LIST = 1, /* a dump: one description for each recording */
	PROFK_CMD_DROP = 2, /* takes PROFK_ATTR_ID. ENOENT: none such. EBUSY: it is not retained. */
	PROFK_CMD_WATCH = 3, /* sends the socket the rest, by unicast, until it closes */

	PROFK_CMD_KILL_DEFERRED = 4, /* this and the next carry a description */
	PROFK_CMD_ENDED = 5, /* sent once the recording is written or retained */
	PROFK_CMD_UNLOADING = 6,
};

/* A description. */
enum profk_attribute {
	PROFK_ATTR_PAD = 1,
	PROFK_ATTR_ID = 2, /* u32 */
	PROFK_ATTR_PID = 3, /* u32; like the uid, as the receiver's namespaces see it */
	PROFK_ATTR_UID = 4, /* u32 */
	PROFK_ATTR_NAME = 5, /* string: the process's, when it began to record */
	PROFK_ATTR_PATH = 6, /* string, from struct profk_create: a claim, which nothing checks */
	PROFK_ATTR_BYTES = 7, /* u64 */
	PROFK_ATTR_STATUS = 8, /* struct profk_status */
	PROFK_ATTR_EXPIRES_S = 9, /* u32: seconds left, if it is retained */
	PROFK_ATTR_MAX = PROFK_ATTR_EXPIRES_S,
};

#endif
