// SPDX-License-Identifier: GPL-2.0
#include <linux/highmem.h>
#include <linux/sched/signal.h>
#include <linux/uio.h>

#include "account.h"
#include "pages.h"

/* A tracer must not wake the OOM killer: a recording that cannot grow goes on as it is. */
#define GFP_RESERVE (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
#define PAGES_PER_FAULT 64

void pages_init(struct pages *pages, struct account *account)
{
	pages->account = account;
	address_space_init_once(&pages->mapping);
	pages->mapping.a_ops = &empty_aops;
	mutex_init(&pages->reserving);
	mutex_init(&pages->lock);
	xa_init_flags(&pages->recorded, XA_FLAGS_ACCOUNT);
	xa_init_flags(&pages->scratch, XA_FLAGS_ACCOUNT);
}

/* Returns how many pages there were. */
static unsigned long free_all(struct xarray *array)
{
	unsigned long index, count = 0;
	struct page *page;

	xa_for_each(array, index, page) {
		put_page(page);
		count++;
		cond_resched();
	}
	xa_destroy(array);
	return count;
}

void pages_free(struct pages *pages)
{
	free_all(&pages->recorded);
	free_all(&pages->scratch);
	account_refund(pages->account, pages->count);
}

static bool any_between(struct xarray *array, unsigned long first, unsigned long last)
{
	return xa_find(array, &first, last, XA_PRESENT);
}

/* Gets all that can fail out of the way: the pages, and their slots in the array. */
static int allocate(struct xarray *array, unsigned long first, unsigned long count,
		    struct list_head *fresh)
{
	for (unsigned long index = first; index < first + count; index++) {
		struct page *page;

		if (fatal_signal_pending(current))
			return -EINTR;
		page = alloc_page(GFP_RESERVE | __GFP_ZERO);
		if (!page)
			return -ENOMEM;
		list_add(&page->lru, fresh);
		if (xa_reserve(array, index, GFP_RESERVE))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

static void undo_allocate(struct xarray *array, unsigned long index, struct list_head *fresh)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, fresh, lru) {
		list_del(&page->lru);
		put_page(page);
		xa_release(array, index++);
		cond_resched();
	}
}

/*
 * If the freeze comes first, the new pages are recorded all the same, and stay zero: the process
 * reaches only copies of them.
 */
static void publish(struct pages *pages, unsigned long index, struct list_head *fresh)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, fresh, lru) {
		list_del(&page->lru);
		mutex_lock(&pages->lock);
		xa_store(&pages->recorded, index++, page, GFP_RESERVE);
		pages->count++;
		pages->end = max(pages->end, index);
		mutex_unlock(&pages->lock);
	}
}

static int reserve_charged(struct pages *pages, unsigned long first, unsigned long count)
{
	LIST_HEAD(fresh);
	int error;

	if (any_between(&pages->recorded, first, first + count - 1))
		return -EEXIST;
	error = allocate(&pages->recorded, first, count, &fresh);
	if (error)
		undo_allocate(&pages->recorded, first, &fresh);
	else
		publish(pages, first, &fresh);
	return error;
}

int pages_reserve(struct pages *pages, unsigned long first, unsigned long count)
{
	int error = account_charge(pages->account, count);

	if (error)
		return error;
	error = mutex_lock_killable(&pages->reserving);
	if (!error) {
		error = reserve_charged(pages, first, count);
		mutex_unlock(&pages->reserving);
	}
	if (error)
		account_refund(pages->account, count);
	return error;
}

/* Copies may exceed the user's limit, since a fault cannot be refused. They last one kill delay. */
static struct page *scratch_copy(struct pages *pages, unsigned long index, struct page *original)
{
	struct page *copy = xa_load(&pages->scratch, index);

	if (copy)
		return copy;
	copy = alloc_page(GFP_KERNEL_ACCOUNT);
	if (!copy)
		return NULL;
	copy_highpage(copy, original);
	if (xa_insert(&pages->scratch, index, copy, GFP_KERNEL_ACCOUNT)) {
		put_page(copy);
		return NULL;
	}
	pages->count++;
	account_overdraw(pages->account, 1);
	return copy;
}

static int map_one(struct pages *pages, struct vm_fault *vmf, unsigned long ahead, bool copy)
{
	struct page *page = xa_load(&pages->recorded, vmf->pgoff + ahead);

	if (!page)
		return -EFAULT;
	if (copy)
		page = scratch_copy(pages, vmf->pgoff + ahead, page);
	if (!page)
		return -ENOMEM;
	return vm_insert_page(vmf->vma, vmf->address + ahead * PAGE_SIZE, page);
}

vm_fault_t pages_fault(struct pages *pages, struct vm_fault *vmf, bool writer)
{
	bool copy;
	int error;

	mutex_lock(&pages->lock);
	copy = writer && pages->frozen;
	error = map_one(pages, vmf, 0, copy);
	/* Buffers are filled, and read, from front to back. */
	for (unsigned long ahead = 1; !error && !copy && ahead < PAGES_PER_FAULT; ahead++) {
		if (map_one(pages, vmf, ahead, false))
			break;
	}
	mutex_unlock(&pages->lock);

	/* EBUSY: another thread mapped it first. */
	return !error || error == -EBUSY ? VM_FAULT_NOPAGE : vmf_error(error);
}

/*
 * A thread that touches an unmapped page waits for the lock, and from then on reaches only copies.
 * So what stays recorded is a prefix of each thread's stores, just as if it had died here.
 */
void pages_freeze(struct pages *pages)
{
	mutex_lock(&pages->lock);
	pages->frozen = true;
	unmap_mapping_range(&pages->mapping, 0, 0, 1);
	mutex_unlock(&pages->lock);
}

void pages_drop_copies(struct pages *pages)
{
	unsigned long copies;

	mutex_lock(&pages->lock);
	/* A child of the process may still map them. */
	if (pages->frozen)
		unmap_mapping_range(&pages->mapping, 0, 0, 1);
	copies = free_all(&pages->scratch);
	pages->count -= copies;
	account_refund(pages->account, copies);
	mutex_unlock(&pages->lock);
}

ssize_t pages_read(struct pages *pages, loff_t *position, struct iov_iter *to)
{
	ssize_t total = 0;

	while (iov_iter_count(to)) {
		struct page *page = xa_load(&pages->recorded, *position >> PAGE_SHIFT);
		size_t offset = offset_in_page(*position), copied;

		if (!page)
			break;
		copied = copy_page_to_iter(page, offset, PAGE_SIZE - offset, to);
		if (!copied)
			return total ?: -EFAULT;
		*position += copied;
		total += copied;
		cond_resched();
	}
	return total;
}
