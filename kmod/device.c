// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "device.h"
#include "handle.h"
#include "intercept.h"
#include "lifecycle.h"
#include "probes.h"

/* Returns a descriptor. A new recording goes live last, so that a failure leaves nothing. */
static int install_handle(struct recording *recording, bool writable, bool is_new)
{
	int fd = get_unused_fd_flags(O_CLOEXEC), error;
	struct file *file;

	if (fd < 0)
		return fd;
	file = handle_create(recording, writable);
	error = PTR_ERR_OR_ZERO(file);
	if (error)
		goto put_fd;
	error = is_new ? lifecycle_begin(recording) : 0;
	if (error)
		goto put_file;
	fd_install(fd, file);
	return fd;

put_file:
	fput(file);
put_fd:
	put_unused_fd(fd);
	return error;
}

static int create(void __user *argument)
{
	struct recording *recording;
	struct profk_create request;
	int result;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (request.flags || memchr_inv(request.reserved, 0, sizeof(request.reserved)))
		return -EINVAL;

	recording = recording_create(&request);
	if (IS_ERR(recording))
		return PTR_ERR(recording);
	result = install_handle(recording, true, true);
	recording_put(recording);
	return result;
}

/* Its own process reaches a recording whatever its credentials have become. */
static struct recording *find_own(u32 id)
{
	struct recording *recording = recording_find(id, NULL);

	if (!recording || (recording->process == task_tgid(current) &&
			   READ_ONCE(recording->state) == PROFK_STATE_LIVE))
		return recording;
	recording_put(recording);
	return NULL;
}

static int open_recording(void __user *argument)
{
	struct viewer viewer = { current_cred(), task_active_pid_ns(current) };
	struct recording *recording;
	struct profk_open request;
	int result;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (request.flags & ~PROFK_OPEN_WRITE)
		return -EINVAL;

	recording = request.flags ? find_own(request.id) : recording_find(request.id, &viewer);
	if (!recording)
		return -ENOENT;
	result = install_handle(recording, request.flags, false);
	recording_put(recording);
	return result;
}

static int grant_delay(void __user *argument)
{
	struct profk_grant request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (request.flags || request.pid <= 0)
		return -EINVAL;
	return intercept_grant(request.pid, request.delay_ns);
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	switch (command) {
	case PROFK_IOC_CREATE:
		return create((void __user *)argument);
	case PROFK_IOC_OPEN:
		return open_recording((void __user *)argument);
	case PROFK_IOC_GRANT_DELAY:
		return grant_delay((void __user *)argument);
	}
	return -ENOTTY;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static ssize_t probes_show(struct device *device, struct device_attribute *attribute, char *text)
{
	return sysfs_emit(text, "%u\n", probes_count());
}
static DEVICE_ATTR_RO(probes);

static struct attribute *profmod_attrs[] = { &dev_attr_probes.attr, NULL };
ATTRIBUTE_GROUPS(profmod);

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "profmod",
	.mode = 0660,
	.fops = &device_operations,
	.groups = profmod_groups,
};

int __init device_init(void)
{
	return misc_register(&device);
}

void device_exit(void)
{
	misc_deregister(&device);
}
