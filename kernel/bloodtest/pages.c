// SPDX-License-Identifier: GPL-2.0
/*
 * Buffers of fixed-size records.
 *
 * Pages are never reused: a mapping holds references to them and may outlive
 * the buffer, and must not see its records change.
 */
#include <kunit/static_stub.h>
#include <kunit/visibility.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "pages.h"

/* The smallest block that goes past the page allocator's per-CPU lists */
#define BLOCK_ORDER	(PAGE_ALLOC_COSTLY_ORDER + 1)
#define BLOCK_PAGES	BIT(BLOCK_ORDER)

/**
 * bloodtest_pages_init - set up a buffer that has no pages yet
 * @p: the buffer
 * @record_size: in bytes, at most a page
 * @max_records: the most that it may hold, rounded up to whole pages
 * @node: where its pages should lie, or NUMA_NO_NODE
 * @budget: that its pages come out of, or NULL
 *
 * Return: 0, -EINVAL for a size that makes no sense, or -ERANGE for too many.
 */
int bloodtest_pages_init(struct bloodtest_pages *p, size_t record_size, u64 max_records,
			 int node, struct bloodtest_budget *budget)
{
	*p = (struct bloodtest_pages){ .budget = budget, .node = node };
	xa_init_flags(&p->pages, XA_FLAGS_LOCK_IRQ | XA_FLAGS_ACCOUNT);

	if (!record_size || record_size > PAGE_SIZE || !max_records)
		return -EINVAL;
	if (max_records > BLOODTEST_MAX_RECORDS)
		return -ERANGE;

	p->record_size = record_size;
	p->per_page = PAGE_SIZE / record_size;
	p->max_pages = DIV_ROUND_UP_ULL(max_records, p->per_page);
	return 0;
}

static void free_page_at(struct bloodtest_pages *p, unsigned long index)
{
	put_page(xa_erase_irq(&p->pages, index));
	if (p->budget)
		bloodtest_budget_return(p->budget, p->share, 1);
}

/**
 * bloodtest_pages_free - let go of the pages, leaving an empty buffer
 * @p: the buffer, or zeroed memory
 */
void bloodtest_pages_free(struct bloodtest_pages *p)
{
	unsigned long index;
	struct page *page;

	if (!p->nr_pages)
		return;

	xa_for_each(&p->pages, index, page) {
		free_page_at(p, index);
		cond_resched();
	}
	p->nr_pages = 0;
	p->left = 0;
	p->position = 0;
	p->count = 0;
	p->popped = 0;
}

VISIBLE_IF_KUNIT struct page *bloodtest_alloc_pages(int node, gfp_t gfp, unsigned int order)
{
	KUNIT_STATIC_STUB_REDIRECT(bloodtest_alloc_pages, node, gfp, order);
	return alloc_pages_node(node, gfp | __GFP_ZERO | __GFP_COMP, order);
}

/* The buffer takes a reference of its own. */
static int attach_page(struct bloodtest_pages *p, struct page *page, gfp_t gfp)
{
	XA_STATE(xas, &p->pages, 0);
	unsigned long flags;

	do {
		xas_lock_irqsave(&xas, flags);
		xas_set(&xas, p->nr_pages);
		if (p->nr_pages < p->max_pages)
			xas_store(&xas, page);
		else
			xas_set_err(&xas, -ENOSPC);
		if (!xas_error(&xas)) {
			get_page(page);
			/* Pairs with the acquire in next_page(). */
			smp_store_release(&p->nr_pages, p->nr_pages + 1);
		}
		xas_unlock_irqrestore(&xas, flags);
	} while (xas_nomem(&xas, gfp));

	return xas_error(&xas);
}

static int grow_by(struct bloodtest_pages *p, gfp_t gfp, unsigned int order, bool in_window)
{
	struct bloodtest_budget *budget = p->budget;
	long nr_pages = BIT(order), attached = 0;
	struct mem_cgroup *old_memcg;
	struct page *page;
	int err;

	if (READ_ONCE(p->nr_pages) + nr_pages > p->max_pages)
		return -ENOSPC;
	if (budget && !bloodtest_budget_take(budget, p->share, nr_pages, in_window))
		return -ENOSPC;

	old_memcg = set_active_memcg(budget ? budget->memcg : NULL);
	page = bloodtest_alloc_pages(p->node, gfp, order);
	err = page ? 0 : -ENOMEM;
	while (!err && attached < nr_pages) {
		err = attach_page(p, page + attached, gfp);
		attached += !err;
	}
	if (page)
		put_page(page);
	set_active_memcg(old_memcg);

	if (err && budget) {
		bloodtest_budget_return(budget, p->share, nr_pages - attached);
		if (err == -ENOMEM && !order)
			WRITE_ONCE(budget->low, true);
	}
	return err;
}

/*
 * When single pages come or go by the thousand, the allocator moves them to and
 * from its per-CPU lists in ever larger batches, with preemption off. So a large
 * buffer takes blocks if any are free, but not in a hook or an interrupt.
 */
static int grow(struct bloodtest_pages *p, gfp_t gfp)
{
	if (gfpflags_allow_blocking(gfp) && READ_ONCE(p->nr_pages) >= 4 * BLOCK_PAGES &&
	    !grow_by(p, (gfp & ~__GFP_RECLAIM) | __GFP_NOMEMALLOC, BLOCK_ORDER, false))
		return 0;
	return grow_by(p, gfp, 0, !gfpflags_allow_blocking(gfp));
}

/**
 * bloodtest_pages_reserve - grow until there is room for more records
 * @p: the buffer
 * @records: how many more
 * @gfp: BLOODTEST_GFP or BLOODTEST_GFP_NOWAIT
 *
 * Context: Whatever @gfp allows; not NMI.
 * Return: 0, -ENOSPC at a limit, -ENOMEM, or -EINTR if the caller is killed.
 * The pages that it did get stay.
 */
int bloodtest_pages_reserve(struct bloodtest_pages *p, unsigned long records, gfp_t gfp)
{
	while (bloodtest_pages_room(p) < records) {
		int err = grow(p, gfp);

		if (err)
			return err;
		if (!gfpflags_allow_blocking(gfp))
			continue;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

static void note_loss(struct bloodtest_budget *budget)
{
	if (budget && READ_ONCE(budget->low) && !READ_ONCE(budget->low_drops))
		WRITE_ONCE(budget->low_drops, true);
}

/* Count a record for which there was no memory. Any context. */
void bloodtest_pages_no_room(struct bloodtest_pages *p)
{
	bloodtest_pages_drop(p);
	note_loss(p->budget);
}

static bool next_page(struct bloodtest_pages *p)
{
	/* Pairs with the release in attach_page(). */
	unsigned long nr_pages = smp_load_acquire(&p->nr_pages);
	unsigned long index = (p->position + p->left) / p->per_page;

	if (index == nr_pages) {
		if (!p->overwrite || !nr_pages)
			return false;
		index = 0;
		note_loss(p->budget);
	}
	p->next = page_address(xa_load(&p->pages, index));
	p->left = p->per_page;
	p->position = index * p->per_page;
	return true;
}

/**
 * bloodtest_pages_append_run - append records that must share a page
 * @p: the buffer
 * @records: how many; if they do not fit, the rest of this page stays zero
 *
 * Context: Any, including NMI.
 * Return: the first of the zeroed records, or NULL with one drop counted.
 */
void *bloodtest_pages_append_run(struct bloodtest_pages *p, unsigned int records)
{
	void *first;

	if (records > p->per_page || (p->left < records && !next_page(p))) {
		bloodtest_pages_no_room(p);
		return NULL;
	}

	first = p->next;
	p->next += records * p->record_size;
	p->left -= records;
	p->position += records;
	if (p->position > p->count) {
		p->count = p->position;
	} else {
		memset(first, 0, records * p->record_size);
		p->overwritten += records;
	}
	return first;
}

/**
 * bloodtest_pages_add - append a record, growing if need be
 * @p: the buffer
 * @gfp: as for bloodtest_pages_reserve()
 *
 * Return: the zeroed record, or NULL with the drop counted.
 */
void *bloodtest_pages_add(struct bloodtest_pages *p, gfp_t gfp)
{
	bloodtest_pages_reserve(p, 1, gfp);
	return bloodtest_pages_append(p);
}

/**
 * bloodtest_pages_add_string - append a string, growing if need be
 * @p: a buffer whose records are bytes
 * @string: shorter than a page, or NULL
 * @gfp: as for bloodtest_pages_reserve()
 *
 * Return: the copy; or NULL if there is no text, or with the drop counted.
 */
char *bloodtest_pages_add_string(struct bloodtest_pages *p, const char *string, gfp_t gfp)
{
	size_t size;
	char *copy;

	if (!string || !*string)
		return NULL;

	size = strlen(string) + 1;
	if (size > p->left)
		bloodtest_pages_reserve(p, p->left + size, gfp);
	copy = bloodtest_pages_append_run(p, size);
	return copy ? memcpy(copy, string, size) : NULL;
}

/**
 * bloodtest_pages_pop - read a buffer once, and free its pages on the way
 * @p: a buffer that nobody writes to any more
 *
 * What is made from the records can then have their memory, however little the
 * budget has left.
 *
 * Return: the next record, valid until the next call; or NULL after the last.
 */
void *bloodtest_pages_pop(struct bloodtest_pages *p)
{
	if (p->popped == p->count) {
		bloodtest_pages_free(p);
		return NULL;
	}
	if (p->popped && !(p->popped % p->per_page))
		free_page_at(p, p->popped / p->per_page - 1);
	return bloodtest_pages_at(p, p->popped++);
}

/**
 * bloodtest_pages_share - append another buffer's pages without copying them
 * @p: a full buffer, with no budget, whose records are whole pages
 * @from: the buffer whose used pages @p takes references to
 *
 * Return: 0 or an errno.
 */
int bloodtest_pages_share(struct bloodtest_pages *p, struct bloodtest_pages *from)
{
	for (unsigned long i = 0; i < bloodtest_pages_used(from); i++) {
		int err = attach_page(p, xa_load(&from->pages, i), BLOODTEST_GFP);

		if (err)
			return err;
		bloodtest_pages_append(p);
		cond_resched();
	}
	return 0;
}

/* The record with this index, which must be below the count. */
void *bloodtest_pages_at(struct bloodtest_pages *p, unsigned long index)
{
	return page_address(xa_load(&p->pages, index / p->per_page)) +
	       index % p->per_page * p->record_size;
}

/* Find @key among the first @count records, which are sorted by the u32 at @offset. */
void *bloodtest_pages_search(struct bloodtest_pages *p, unsigned long count, size_t offset,
			     u32 key)
{
	unsigned long low = 0, high = count;

	while (low < high) {
		unsigned long middle = low + (high - low) / 2;
		void *record = bloodtest_pages_at(p, middle);
		u32 found = *(u32 *)(record + offset);

		if (found == key)
			return record;
		if (found < key)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

/* read() for a finished buffer: full pages whole, and no more after the last record. */
ssize_t bloodtest_pages_read(struct bloodtest_pages *p, char __user *buf, size_t size,
			     loff_t *pos)
{
	loff_t end = (loff_t)(p->count / p->per_page) * PAGE_SIZE +
		     p->count % p->per_page * p->record_size;
	size_t done = 0;

	if (*pos < 0)
		return -EINVAL;

	while (done < size && *pos < end) {
		void *page = page_address(xa_load(&p->pages, *pos >> PAGE_SHIFT));
		size_t offset = offset_in_page(*pos);
		size_t chunk = min_t(loff_t, min(size - done, PAGE_SIZE - offset), end - *pos);

		if (copy_to_user(buf + done, page + offset, chunk))
			return done ?: -EFAULT;
		done += chunk;
		*pos += chunk;
		if (fatal_signal_pending(current))
			break;
		cond_resched();
	}
	return done;
}

/* mmap() for a finished buffer: the pages that hold records, for reading only. */
int bloodtest_pages_mmap(struct bloodtest_pages *p, struct vm_area_struct *vma)
{
	unsigned long used = bloodtest_pages_used(p);

	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EACCES;
	if (vma->vm_pgoff > used || vma_pages(vma) > used - vma->vm_pgoff)
		return -EINVAL;

	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP, VM_MAYWRITE | VM_MAYEXEC);
	for (unsigned long i = 0; i < vma_pages(vma); i++) {
		int err = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE,
					 xa_load(&p->pages, vma->vm_pgoff + i));

		if (err)
			return err;
		cond_resched();
	}
	return 0;
}
