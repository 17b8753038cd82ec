/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between the kernels supported: 6.1 to 6.12. */
#ifndef PROFMOD_COMPAT_H
#define PROFMOD_COMPAT_H

#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/version.h>

#if !defined(CONFIG_X86_64) || defined(CONFIG_PREEMPT_RT) || !defined(CONFIG_TRACEPOINTS)
#error "profmod needs an x86-64 kernel with CONFIG_TRACEPOINTS, and without CONFIG_PREEMPT_RT"
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 9, 0)
/* These kernels refuse the flags, and a call that fails kills nothing. */
#define PIDFD_THREAD O_EXCL
#define PIDFD_SIGNAL_THREAD BIT(0)
#define PIDFD_SIGNAL_PROCESS_GROUP BIT(2)

static inline struct pid *pid_of_pidfd(struct file *file)
{
	bool is_pidfd = file_inode(file)->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
			!strcmp(file->f_path.dentry->d_name.name, "[pidfd]");

	return is_pidfd ? file->private_data : NULL;
}
#else
#include <uapi/linux/pidfd.h>

static inline struct pid *pid_of_pidfd(struct file *file)
{
	struct inode *inode = file_inode(file);

	return inode->i_sb->s_magic == PID_FS_MAGIC ? inode->i_private : NULL;
}
#endif

#endif
