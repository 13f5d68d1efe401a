// SPDX-License-Identifier: GPL-2.0
/*
 * Which code each sampled process had at which address, so that its samples can
 * be named after it has exited: read as it exits or calls exec, or at the end.
 *
 * Nothing here waits for mmap_lock or for I/O, and no file is held, since that
 * would keep its file system from being unmounted.
 */
#include <linux/buildid.h>
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "../process.h"
#include "../strings.h"
#include "../walk.h"
#include "profile.h"

/* Mappings to look at while holding mmap_lock once. */
#define BATCH		64
/* A writer that is not stuck is usually gone in this many tries. */
#define LOCK_TRIES	3
#define LOCK_RETRY_US	50

struct map_record {
	u64 process_start_ns;
	u64 exec_id;
	u64 start;
	u64 end;
	u64 offset;
	u64 inode;
	u64 size;
	u64 ctime_ns;
	u32 pid;
	u32 flags;
	u32 dev_major;
	u32 dev_minor;
	u32 path;
	u32 build_id_size;
	u8 build_id[BUILD_ID_SIZE_MAX];
} __aligned(8);

static const struct bloodtest_field map_fields[] = {
	BLOODTEST_FIELD_NS(struct map_record, process_start_ns),
	BLOODTEST_FIELD(struct map_record, u64, exec_id),
	BLOODTEST_FIELD(struct map_record, u64, start),
	BLOODTEST_FIELD(struct map_record, u64, end),
	BLOODTEST_FIELD_BYTES(struct map_record, offset),
	BLOODTEST_FIELD(struct map_record, u64, inode),
	BLOODTEST_FIELD_BYTES(struct map_record, size),
	BLOODTEST_FIELD_NS(struct map_record, ctime_ns),
	BLOODTEST_FIELD(struct map_record, u32, pid),
	BLOODTEST_FIELD(struct map_record, u32, flags),
	BLOODTEST_FIELD(struct map_record, u32, dev_major),
	BLOODTEST_FIELD(struct map_record, u32, dev_minor),
	BLOODTEST_FIELD_TEXT(struct map_record, path),
	BLOODTEST_FIELD(struct map_record, u32, build_id_size),
	BLOODTEST_FIELD_ARRAY(struct map_record, u8, build_id),
};

static const struct bloodtest_layout map_layout =
	BLOODTEST_LAYOUT("maps", struct map_record, map_fields);

struct maps_state {
	struct bloodtest_checkup *checkup;
	struct bloodtest_pages *records;	/* under the checkup's lock */
};

static void describe_file(struct map_record *record, struct vm_area_struct *vma)
{
	const struct inode *inode = file_user_inode(vma->vm_file);
	struct timespec64 ctime = inode_get_ctime(inode);

	record->offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	record->dev_major = MAJOR(inode->i_sb->s_dev);
	record->dev_minor = MINOR(inode->i_sb->s_dev);
	record->inode = inode->i_ino;
	record->size = i_size_read(inode);
	record->ctime_ns = timespec64_to_ns(&ctime);
	if (d_unlinked(file_user_path(vma->vm_file)->dentry))
		record->flags |= BLOODTEST_MAP_DELETED;
	if (build_id_parse_nofault(vma, record->build_id, &record->build_id_size))
		record->build_id_size = 0;
}

static const char *name_of(struct vm_area_struct *vma, char *buffer)
{
	const struct path *path;
	const char *name;

	if (!vma->vm_file)
		return vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) :
							  arch_vma_name(vma);

	/* d_path() is relative to whoever asks, which here is not always the same task. */
	path = file_user_path(vma->vm_file);
	name = d_absolute_path(path, buffer, PATH_MAX);
	if (IS_ERR(name))
		name = d_path(path, buffer, PATH_MAX);
	return IS_ERR(name) ? NULL : name;
}

static void add_map(struct maps_state *state, struct map_record seen, struct vm_area_struct *vma)
{
	struct bloodtest_checkup *checkup = state->checkup;
	struct map_record *record;

	seen.start = vma->vm_start;
	seen.end = vma->vm_end;
	if (vma->vm_file)
		describe_file(&seen, vma);

	spin_lock(&checkup->lock);
	record = checkup->hooks_off ? NULL :
		 bloodtest_pages_add(state->records, BLOODTEST_GFP_NOWAIT);
	if (record) {
		const char *name = name_of(vma, bloodtest_path_buffer(checkup));

		memcpy(record, &seen, offsetofend(struct map_record, build_id));
		record->path = bloodtest_add_string(checkup, name, BLOODTEST_GFP_NOWAIT);
	}
	spin_unlock(&checkup->lock);
}

static void count_miss(struct maps_state *state)
{
	spin_lock(&state->checkup->lock);
	if (!state->checkup->hooks_off)
		bloodtest_pages_drop(state->records);
	spin_unlock(&state->checkup->lock);
}

/* Returns the address to go on from, or 0 after the last mapping. */
static unsigned long add_batch(struct maps_state *state, const struct map_record *image,
			       struct mm_struct *mm, unsigned long address)
{
	VMA_ITERATOR(vmi, mm, address);
	struct vm_area_struct *vma;
	int left = BATCH;

	for_each_vma(vmi, vma) {
		if (vma->vm_flags & VM_EXEC)
			add_map(state, *image, vma);
		if (!--left)
			return vma->vm_end;
	}
	return 0;
}

static void add_image(struct maps_state *state, const struct map_record *image,
		      struct mm_struct *mm, int tries)
{
	unsigned long address = 0;

	do {
		while (!mmap_read_trylock(mm)) {
			if (--tries <= 0) {
				count_miss(state);
				return;
			}
			fsleep(LOCK_RETRY_US);
		}
		address = add_batch(state, image, mm, address);
		mmap_read_unlock(mm);
		cond_resched();
	} while (address);
}

static void identify(struct map_record *image, struct task_struct *task)
{
	image->pid = task->tgid;
	image->process_start_ns = bloodtest_process_start(task);
	image->exec_id = READ_ONCE(task->self_exec_id);
}

static void maps_hook(struct bloodtest_checkup *checkup, void *data, enum bloodtest_hook hook)
{
	struct map_record image = {};

	if ((hook != BLOODTEST_HOOK_EXEC && hook != BLOODTEST_HOOK_EXIT_MM) || !current->mm ||
	    !test_bit(current->tgid % BLOODTEST_SAMPLED_BITS, bloodtest_sampled_pids(checkup)))
		return;

	scoped_guard(rcu)
		identify(&image, current);
	add_image(data, &image, current->mm, 1);
}

/* The mm of a live process, with a reference; or NULL. */
static struct mm_struct *get_image(pid_t pid, struct map_record *image)
{
	struct task_struct *task;
	struct mm_struct *mm = NULL;

	guard(rcu)();
	task = find_task_by_pid_ns(pid, &init_pid_ns);
	if (!task || task->tgid != pid || (READ_ONCE(task->flags) & PF_KTHREAD))
		return NULL;

	task = bloodtest_lock_mm_owner(task);
	if (!task)
		return NULL;

	identify(image, task);
	/*
	 * In exec, the mm and the id change at different times. One that is that
	 * far along has been through the hook. Its task_lock orders these reads.
	 */
	if (data_race(!task->in_execve) && image->exec_id == READ_ONCE(task->self_exec_id)) {
		mm = task->mm;
		mmget(mm);
	}
	task_unlock(task);
	return mm;
}

static int maps_stop(struct bloodtest_checkup *checkup, void *data)
{
	struct maps_state *state = data;
	unsigned int bit;

	for_each_set_bit(bit, bloodtest_sampled_pids(checkup), BLOODTEST_SAMPLED_BITS) {
		for (pid_t pid = bit; pid < PID_MAX_LIMIT; pid += BLOODTEST_SAMPLED_BITS) {
			struct map_record image = {};
			struct mm_struct *mm = get_image(pid, &image);

			if (!mm)
				continue;

			bloodtest_pages_reserve(state->records, BATCH / 2, BLOODTEST_GFP);
			bloodtest_reserve_strings(checkup);
			add_image(state, &image, mm, LOCK_TRIES);
			/* If this is the last reference, tear the mm down in a worker. */
			mmput_async(mm);
		}
		if (bloodtest_yield())
			return -EINTR;
	}
	return 0;
}

static int maps_prepare(struct bloodtest_checkup *checkup, void *data,
			const struct bloodtest_config *config)
{
	u64 max = bloodtest_budget_records(&checkup->budget, BLOODTEST_SHARE_MAPS, map_layout.size);
	struct maps_state *state = data;

	state->checkup = checkup;
	state->records = bloodtest_add_stream(checkup, &map_layout, -1, max, 1);
	return PTR_ERR_OR_ZERO(state->records);
}

const struct bloodtest_collector bloodtest_maps_collector = {
	.needs		= BLOODTEST_COLLECT(profile) | BLOODTEST_COLLECT(strings),
	.size		= sizeof(struct maps_state),
	.prepare	= maps_prepare,
	.hook		= maps_hook,
	.stop		= maps_stop,
};
