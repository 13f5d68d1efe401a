/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_PAGES_H
#define _BLOODTEST_PAGES_H

#include <linux/atomic.h>
#include <linux/gfp.h>
#include <linux/xarray.h>

#include "budget.h"

struct vm_area_struct;

/*
 * Memory may be short. The owner of a checkup may reclaim clean pages, but
 * starts neither I/O nor the OOM killer; any other task does not wait at all.
 * Neither wakes kswapd, which would swap.
 */
#define BLOODTEST_GFP		(__GFP_DIRECT_RECLAIM | __GFP_NORETRY | __GFP_NOWARN | \
				 __GFP_ACCOUNT)
#define BLOODTEST_GFP_NOWAIT	(__GFP_NOMEMALLOC | __GFP_NOWARN | __GFP_ACCOUNT)

/**
 * struct bloodtest_pages - records of one size, in zeroed pages
 * @pages:	by index; its lock guards writes to @nr_pages
 * @budget:	that the pages come out of, or NULL
 * @share:	of @budget
 * @nr_pages:	allocated so far
 * @max_pages:	the most that it may grow to
 * @record_size: in bytes; no record straddles a page
 * @per_page:	records in a page
 * @node:	preferred for the pages
 * @overwrite:	when full, start again at the front instead of dropping
 * @left:	records that still fit in the page being filled
 * @next:	where the next record goes
 * @position:	its index
 * @count:	records held
 * @overwritten: records that made room for newer ones
 * @dropped:	records that found no room
 * @popped:	records that bloodtest_pages_pop() has returned
 *
 * The user must allow only one writer at a time. The writer owns the fields
 * from @left to @overwritten. Appending neither locks nor allocates, so the
 * writer can be an NMI. Growing is a separate step that can run beside it.
 */
struct bloodtest_pages {
	struct xarray pages;
	struct bloodtest_budget *budget;
	enum bloodtest_share share;
	unsigned long nr_pages;
	unsigned long max_pages;
	unsigned int record_size;
	unsigned int per_page;
	int node;
	bool overwrite;

	unsigned int left;
	void *next;
	unsigned long position;
	unsigned long count;
	unsigned long overwritten;
	atomic_long_t dropped;
	unsigned long popped;
};

/* The limit for a buffer that only its budget bounds */
#define BLOODTEST_MAX_RECORDS	U32_MAX

int bloodtest_pages_init(struct bloodtest_pages *p, size_t record_size, u64 max_records,
			 int node, struct bloodtest_budget *budget);
void bloodtest_pages_free(struct bloodtest_pages *p);
int bloodtest_pages_reserve(struct bloodtest_pages *p, unsigned long records, gfp_t gfp);
void *bloodtest_pages_append_run(struct bloodtest_pages *p, unsigned int records);
void *bloodtest_pages_add(struct bloodtest_pages *p, gfp_t gfp);
char *bloodtest_pages_add_string(struct bloodtest_pages *p, const char *string, gfp_t gfp);
void bloodtest_pages_no_room(struct bloodtest_pages *p);
void *bloodtest_pages_pop(struct bloodtest_pages *p);
int bloodtest_pages_share(struct bloodtest_pages *p, struct bloodtest_pages *from);
void *bloodtest_pages_at(struct bloodtest_pages *p, unsigned long index);
void *bloodtest_pages_search(struct bloodtest_pages *p, unsigned long count, size_t offset,
			     u32 key);
ssize_t bloodtest_pages_read(struct bloodtest_pages *p, char __user *buf, size_t size,
			     loff_t *pos);
int bloodtest_pages_mmap(struct bloodtest_pages *p, struct vm_area_struct *vma);

#if IS_ENABLED(CONFIG_KUNIT)
struct page *bloodtest_alloc_pages(int node, gfp_t gfp, unsigned int order);
#endif

/* A zeroed record to fill in, or NULL with the drop counted. */
static inline void *bloodtest_pages_append(struct bloodtest_pages *p)
{
	void *record = p->next;

	if (unlikely(!p->left || p->position < p->count))
		return bloodtest_pages_append_run(p, 1);

	p->next += p->record_size;
	p->left--;
	p->count = ++p->position;
	return record;
}

/* Count a record that was lost for another reason than memory. */
static inline void bloodtest_pages_drop(struct bloodtest_pages *p)
{
	atomic_long_inc(&p->dropped);
}

/* Records that can be appended without growing. */
static inline unsigned long bloodtest_pages_room(const struct bloodtest_pages *p)
{
	/* Whoever grows the buffer need not be its writer; an old count will do. */
	return READ_ONCE(p->nr_pages) * p->per_page - data_race(p->count);
}

/* What bloodtest_pages_pop() will return. */
static inline void *bloodtest_pages_peek(struct bloodtest_pages *p)
{
	return p->popped < p->count ? bloodtest_pages_at(p, p->popped) : NULL;
}

/* Pages that hold records. */
static inline unsigned long bloodtest_pages_used(const struct bloodtest_pages *p)
{
	return DIV_ROUND_UP(p->count, p->per_page);
}

/* Reads a buffer that nobody writes to, with one lookup for each page. */
struct bloodtest_cursor {
	struct bloodtest_pages *p;
	unsigned long index;
	unsigned int left;
	void *record;
};

#define BLOODTEST_CURSOR(pages)	((struct bloodtest_cursor){ .p = (pages) })

/* The next record, or NULL after the last. */
static inline void *bloodtest_cursor_next(struct bloodtest_cursor *cursor)
{
	struct bloodtest_pages *p = cursor->p;

	if (cursor->index >= p->count)
		return NULL;

	if (cursor->left) {
		cursor->record += p->record_size;
	} else {
		cursor->record = bloodtest_pages_at(p, cursor->index);
		cursor->left = p->per_page;
	}
	cursor->left--;
	cursor->index++;
	return cursor->record;
}

#define bloodtest_for_each_record(record, pages)				\
	for (struct bloodtest_cursor __cursor = BLOODTEST_CURSOR(pages);	\
	     ((record) = bloodtest_cursor_next(&__cursor));)

#endif /* _BLOODTEST_PAGES_H */
