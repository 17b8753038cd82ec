// SPDX-License-Identifier: GPL-2.0
/* Commits one fault, which the guest harness must notice. */
#include <linux/gfp.h>
#include <linux/module.h>

#define LEAKED_PAGES 512

static bool warn, leak;
module_param(warn, bool, 0);
module_param(leak, bool, 0);

static int __init plant_init(void)
{
	WARN(warn, "planted warning\n");
	for (int i = 0; leak && i < LEAKED_PAGES; i++) {
		if (!alloc_page(GFP_KERNEL_ACCOUNT))
			return -ENOMEM;
	}
	return 0;
}

module_init(plant_init);
MODULE_DESCRIPTION("Plants a fault for the tests of the guest harness");
MODULE_LICENSE("GPL");
