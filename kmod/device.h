/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/profmod. */
#ifndef PROFMOD_DEVICE_H
#define PROFMOD_DEVICE_H

int device_init(void);
void device_exit(void);

#endif
