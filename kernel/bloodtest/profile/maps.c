// SPDX-License-Identifier: GPL-2.0
/*
 * Which code each sampled process had at which address, so that its samples can
 * be named after it has exited: read as it exits or calls exec, or at the end.
 *
 * Nothing here waits for mmap_lock or for I/O, and no file is held, since that
 * would keep its file system from being unmounted.
 *
 * A child of vfork() runs in its parent's mm, which can be huge, and the parent
 * waits for it. So the child only logs whose mm it had; that one is read once,
 * and its records are copied for each child at the end.
 */
#include <linux/buildid.h>
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "../log.h"
#include "../process.h"
#include "../strings.h"
#include "../walk.h"
#include "profile.h"

/* Mappings to look at while holding mmap_lock once. */
#define BATCH		64
/* A writer that is not stuck is usually gone in this many tries. */
#define LOCK_TRIES	3
#define LOCK_RETRY_US	50
/* Children of vfork() can call it again. */
#define MAX_VFORK_DEPTH	4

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

/* A process between two execs. */
struct image {
	u64 process_start_ns;
	u64 exec_id;
	u32 pid;
};

struct map_entry {
	struct map_record record;
	const char *path;	/* in maps_state.paths */
};

struct vfork_entry {
	struct hlist_node node;
	struct image child;
	struct image parent;
	bool copied;
};

/**
 * struct maps_state - the collector
 * @checkup:	whose it is
 * @records:	the stream; only the task that drives the checkup writes to it
 * @stopping:	the live processes are being read, so a parent may have been passed
 * @maps:	struct map_entry, for each mapping that a hook read
 * @paths:	their text
 * @vforks:	struct vfork_entry
 * @parents:	those, by their parent's pid; filled in when the hooks are off
 */
struct maps_state {
	struct bloodtest_checkup *checkup;
	struct bloodtest_pages *records;
	bool stopping;
	struct bloodtest_log *maps;
	struct bloodtest_log *paths;
	struct bloodtest_log *vforks;
	DECLARE_HASHTABLE(parents, 8);
};

/* One pass over an mm. Whoever reads it says where its records go. */
struct reader {
	struct maps_state *state;
	struct image image;
	char *buffer;
	/* @record is NULL if the mm could not be read. */
	void (*store)(struct maps_state *state, const struct map_record *record, const char *path);
};

static void set_image(struct map_record *record, const struct image *image)
{
	record->pid = image->pid;
	record->process_start_ns = image->process_start_ns;
	record->exec_id = image->exec_id;
}

/* Without the padding at its end, which on the stack need not be zero. */
static void copy_record(struct map_record *to, const struct map_record *from)
{
	memcpy(to, from, offsetofend(struct map_record, build_id));
}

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

/* In the task that drives the checkup. */
static void store_in_stream(struct maps_state *state, const struct map_record *from,
			    const char *path)
{
	struct bloodtest_checkup *checkup = state->checkup;
	struct map_record *record;

	if (!from) {
		bloodtest_pages_drop(state->records);
		return;
	}

	/* Not a wait for memory, since the caller may hold another task's mmap_lock. */
	record = bloodtest_pages_add(state->records, BLOODTEST_GFP_NOWAIT);
	if (!record)
		return;

	copy_record(record, from);
	spin_lock(&checkup->lock);
	record->path = bloodtest_add_string(checkup, path, BLOODTEST_GFP_NOWAIT);
	spin_unlock(&checkup->lock);
}

/* Under the hook lock of @cpu. */
static void add_to_log(struct maps_state *state, unsigned int cpu, const struct map_record *from,
		       const char *path)
{
	struct map_entry *entry;

	if (!from) {
		bloodtest_pages_drop(&state->maps[cpu].pages);
		return;
	}

	entry = bloodtest_pages_add(&state->maps[cpu].pages, BLOODTEST_GFP_NOWAIT);
	if (!entry)
		return;

	copy_record(&entry->record, from);
	entry->path = bloodtest_pages_add_string(&state->paths[cpu].pages, path,
						 BLOODTEST_GFP_NOWAIT);
}

/* In a slow hook. */
static void store_in_log(struct maps_state *state, const struct map_record *from, const char *path)
{
	unsigned int cpu = raw_smp_processor_id();
	spinlock_t *lock = per_cpu_ptr(&bloodtest_hook_lock, cpu);

	spin_lock(lock);
	if (!READ_ONCE(state->checkup->hooks_off))
		add_to_log(state, cpu, from, path);
	spin_unlock(lock);
}

static void read_map(struct reader *reader, struct vm_area_struct *vma)
{
	struct map_record record = { .start = vma->vm_start, .end = vma->vm_end };

	set_image(&record, &reader->image);
	if (vma->vm_file)
		describe_file(&record, vma);
	reader->store(reader->state, &record, name_of(vma, reader->buffer));
}

/* Returns the address to go on from, or 0 after the last mapping. */
static unsigned long read_batch(struct reader *reader, struct mm_struct *mm, unsigned long address)
{
	VMA_ITERATOR(vmi, mm, address);
	struct vm_area_struct *vma;
	int left = BATCH;

	for_each_vma(vmi, vma) {
		if (vma->vm_flags & VM_EXEC)
			read_map(reader, vma);
		if (!--left)
			return vma->vm_end;
	}
	return 0;
}

static void read_mm(struct reader *reader, struct mm_struct *mm, int tries)
{
	unsigned long address = 0;

	do {
		while (!reader->buffer || !mmap_read_trylock(mm)) {
			if (--tries <= 0) {
				reader->store(reader->state, NULL, NULL);
				return;
			}
			fsleep(LOCK_RETRY_US);
		}
		address = read_batch(reader, mm, address);
		mmap_read_unlock(mm);
		cond_resched();
	} while (address);
}

/* Under RCU. */
static void identify(struct image *image, struct task_struct *task)
{
	image->pid = task->tgid;
	image->process_start_ns = bloodtest_process_start(task);
	image->exec_id = READ_ONCE(task->self_exec_id);
}

/* Under RCU. The task whose mm the current one has borrowed through vfork(), or NULL. */
static struct task_struct *vfork_parent(void)
{
	struct task_struct *task = current;

	for (int depth = 0; depth < MAX_VFORK_DEPTH; depth++) {
		if (!READ_ONCE(task->vfork_done))
			return task == current ? NULL : task;

		task = rcu_dereference(task->real_parent);
		if (READ_ONCE(task->mm) != current->mm || READ_ONCE(task->flags) & PF_EXITING)
			break;
	}
	return NULL;
}

/* Under the hook lock of @cpu. Returns false if the mm has to be read after all. */
static bool log_vfork(struct maps_state *state, unsigned int cpu)
{
	struct task_struct *parent;
	struct vfork_entry *entry;
	unsigned long *sampled;

	guard(rcu)();
	parent = vfork_parent();
	if (!parent)
		return false;

	sampled = bloodtest_sampled_pids(state->checkup);
	set_bit(parent->tgid % BLOODTEST_SAMPLED_BITS, sampled);
	/* Either maps_stop() sees the bit, or we see that it has begun. */
	smp_mb__after_atomic();
	if (READ_ONCE(state->stopping))
		return false;

	entry = bloodtest_pages_add(&state->vforks[cpu].pages, BLOODTEST_GFP_NOWAIT);
	if (entry) {
		identify(&entry->child, current);
		identify(&entry->parent, parent);
	}
	return true;
}

static bool maps_hook(struct bloodtest_checkup *checkup, void *data,
		      struct bloodtest_hook_call *call)
{
	return (call->hook == BLOODTEST_HOOK_EXEC || call->hook == BLOODTEST_HOOK_EXIT_MM) &&
	       current->mm &&
	       test_bit(current->tgid % BLOODTEST_SAMPLED_BITS, bloodtest_sampled_pids(checkup)) &&
	       !log_vfork(data, call->cpu);
}

static void maps_slow_hook(struct bloodtest_checkup *checkup, void *data)
{
	struct reader reader = { .state = data, .store = store_in_log };

	reader.buffer = bloodtest_alloc_path(checkup);
	scoped_guard(rcu)
		identify(&reader.image, current);
	read_mm(&reader, current->mm, 1);
	kfree(reader.buffer);
}

/* The mm of a live process, with a reference; or NULL. */
static struct mm_struct *get_image(pid_t pid, struct image *image)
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

static void read_live_process(struct maps_state *state, pid_t pid)
{
	struct reader reader = { .state = state, .store = store_in_stream };
	struct mm_struct *mm = get_image(pid, &reader.image);

	if (!mm)
		return;

	bloodtest_pages_reserve(state->records, BATCH / 2, BLOODTEST_GFP);
	bloodtest_reserve_strings(state->checkup);
	reader.buffer = bloodtest_alloc_path(state->checkup);
	read_mm(&reader, mm, LOCK_TRIES);
	kfree(reader.buffer);
	/* If this is the last reference, tear the mm down in a worker. */
	mmput_async(mm);
}

static int maps_stop(struct bloodtest_checkup *checkup, void *data)
{
	struct maps_state *state = data;
	unsigned int bit;

	/* The barrier pairs with the one in log_vfork(). */
	smp_store_mb(state->stopping, true);
	for_each_set_bit(bit, bloodtest_sampled_pids(checkup), BLOODTEST_SAMPLED_BITS) {
		for (pid_t pid = bit; pid < PID_MAX_LIMIT; pid += BLOODTEST_SAMPLED_BITS)
			read_live_process(state, pid);
		if (bloodtest_yield())
			return -EINTR;
	}
	return 0;
}

static int merge_log(struct maps_state *state, int cpu)
{
	struct vfork_entry *vfork;
	struct map_entry *entry;

	while ((entry = bloodtest_pages_pop(&state->maps[cpu].pages))) {
		struct map_record *record = bloodtest_pages_add(state->records, BLOODTEST_GFP);

		if (record) {
			copy_record(record, &entry->record);
			record->path = bloodtest_add_string(state->checkup, entry->path,
							    BLOODTEST_GFP);
		}
		if (bloodtest_yield())
			return -EINTR;
	}
	bloodtest_pages_free(&state->paths[cpu].pages);

	bloodtest_for_each_record(vfork, &state->vforks[cpu].pages) {
		hash_add(state->parents, &vfork->node, vfork->parent.pid);
		cond_resched();
	}
	return 0;
}

static void copy_to_children(struct maps_state *state, const struct map_record *from)
{
	struct vfork_entry *vfork;

	hash_for_each_possible(state->parents, vfork, node, from->pid) {
		struct map_record *record;

		cond_resched();
		if (vfork->parent.pid != from->pid || vfork->parent.exec_id != from->exec_id ||
		    vfork->parent.process_start_ns != from->process_start_ns)
			continue;

		vfork->copied = true;
		record = bloodtest_pages_add(state->records, BLOODTEST_GFP);
		if (record) {
			copy_record(record, from);
			set_image(record, &vfork->child);
		}
	}
}

static int maps_finalize(struct bloodtest_checkup *checkup, void *data)
{
	struct maps_state *state = data;
	struct vfork_entry *vfork;
	unsigned long nr_read;
	int cpu, bucket;

	bloodtest_log_pass_drops(state->maps, state->records);
	bloodtest_log_pass_drops(state->paths, state->records);
	bloodtest_log_pass_drops(state->vforks, state->records);
	for_each_possible_cpu(cpu)
		if (merge_log(state, cpu))
			return -EINTR;

	nr_read = hash_empty(state->parents) ? 0 : state->records->count;
	for (unsigned long i = 0; i < nr_read; i++) {
		copy_to_children(state, bloodtest_pages_at(state->records, i));
		if (bloodtest_yield())
			return -EINTR;
	}
	hash_for_each(state->parents, bucket, vfork, node) {
		if (!vfork->copied)
			bloodtest_pages_drop(state->records);
		cond_resched();
	}
	return 0;
}

static int maps_prepare(struct bloodtest_checkup *checkup, void *data,
			const struct bloodtest_config *config)
{
	const enum bloodtest_share share = BLOODTEST_SHARE_MAP_LOGS;
	struct maps_state *state = data;

	state->checkup = checkup;
	state->maps = bloodtest_log_alloc(&checkup->budget, share, sizeof(struct map_entry));
	state->paths = bloodtest_log_alloc(&checkup->budget, share, sizeof(char));
	state->vforks = bloodtest_log_alloc(&checkup->budget, share, sizeof(struct vfork_entry));
	if (!state->maps || !state->paths || !state->vforks)
		return -ENOMEM;

	state->records = bloodtest_add_stream(checkup, &map_layout, BLOODTEST_SHARE_MAPS, true);
	return PTR_ERR_OR_ZERO(state->records);
}

static void maps_release(void *data)
{
	struct maps_state *state = data;

	bloodtest_log_free(state->maps);
	bloodtest_log_free(state->paths);
	bloodtest_log_free(state->vforks);
}

const struct bloodtest_collector bloodtest_maps_collector = {
	.needs		= BLOODTEST_COLLECT(profile) | BLOODTEST_COLLECT(strings),
	.size		= sizeof(struct maps_state),
	.prepare	= maps_prepare,
	.hook		= maps_hook,
	.slow_hook	= maps_slow_hook,
	.stop		= maps_stop,
	.finalize	= maps_finalize,
	.release	= maps_release,
};
