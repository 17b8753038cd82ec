/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family: lists and drops recordings, and announces kills and ends. */
#ifndef PROFMOD_NETLINK_H
#define PROFMOD_NETLINK_H

int netlink_init(void);
void netlink_exit(void);

#endif
