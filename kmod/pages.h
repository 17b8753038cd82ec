/* SPDX-License-Identifier: GPL-2.0 */
/* The pages of one recording. The kernel copies them, and never interprets them. */
#ifndef PROFMOD_PAGES_H
#define PROFMOD_PAGES_H

#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/xarray.h>

struct account;

struct pages {
	struct account *account;
	struct address_space mapping; /* shared by all handles, to find their mappings */

	struct mutex reserving; /* serializes pages_reserve(), which may reclaim for long */
	struct mutex lock; /* guards changes to the rest, and the filling of page tables */
	struct xarray recorded; /* pages are only added, so they can be looked up without a lock */
	struct xarray scratch; /* what the process writes to after the freeze */
	unsigned long count;
	unsigned long end; /* one past the last recorded page */
	bool frozen;
};

void pages_init(struct pages *pages, struct account *account);
void pages_free(struct pages *pages);

int pages_reserve(struct pages *pages, unsigned long first, unsigned long count);
vm_fault_t pages_fault(struct pages *pages, struct vm_fault *vmf, bool writer);

/* From its return on, no writer's mapping leads to a recorded page. */
void pages_freeze(struct pages *pages);
/* Frees what writers got instead. */
void pages_drop_copies(struct pages *pages);

/* Stops at the first page that is not recorded. */
ssize_t pages_read(struct pages *pages, loff_t *position, struct iov_iter *to);

#endif
