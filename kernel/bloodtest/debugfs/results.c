// SPDX-License-Identifier: GPL-2.0
/*
 * The files that a recorder has while it is on.
 *
 * Opening one takes a reference to the last run, which never changes. From then
 * on the file needs no lock, and neither a new run nor its own removal can
 * affect it; so none of them needs debugfs's protection against removal.
 */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "debugfs.h"

/* What an open file shows. Before the first run it has no checkup. */
struct view {
	struct bloodtest_recorder *recorder;
	struct bloodtest_checkup *checkup;
	int cpu;
	struct bloodtest_pages *records;	/* of that CPU, or NULL */
};

static void select_cpu(struct view *view, int cpu)
{
	view->cpu = cpu;
	view->records = view->checkup ?
			bloodtest_find_stream(view->checkup, view->recorder->layout, cpu) : NULL;
}

static int open_view(struct inode *inode, struct file *file, const struct seq_operations *ops)
{
	struct view *view = __seq_open_private(file, ops, sizeof(*view));
	int cpu;

	if (!view)
		return -ENOMEM;

	/* The inode has the recorder; the directory's name has the CPU, if any. */
	view->recorder = inode->i_private;
	if (sscanf(file->f_path.dentry->d_parent->d_name.name, "cpu%d", &cpu) != 1)
		cpu = -1;

	scoped_guard(mutex, &bloodtest_settings_lock)
		view->checkup = bloodtest_get(view->recorder->last);
	select_cpu(view, cpu);
	return 0;
}

static struct view *file_view(struct file *file)
{
	return ((struct seq_file *)file->private_data)->private;
}

static int release_view(struct inode *inode, struct file *file)
{
	bloodtest_put(file_view(file)->checkup);
	return seq_release_private(inode, file);
}

static void stop_nothing(struct seq_file *m, void *unused)
{
}

static void *next_nothing(struct seq_file *m, void *unused, loff_t *pos)
{
	++*pos;
	return NULL;
}

#define DEFINE_VIEW(name, start_fn, next_fn)					\
static const struct seq_operations name##_ops = {				\
	.start = start_fn, .next = next_fn, .stop = stop_nothing, .show = name##_show, \
};										\
static int name##_open(struct inode *inode, struct file *file)			\
{										\
	return open_view(inode, file, &name##_ops);				\
}										\
static const struct file_operations name##_fops = {				\
	.open = name##_open, .read = seq_read, .llseek = seq_lseek, .release = release_view, \
}

static int show_number(struct seq_file *m, unsigned long number)
{
	seq_printf(m, "%lu\n", number);
	return 0;
}

static int number_show(struct seq_file *m, void *unused)
{
	struct view *view = m->private;

	return show_number(m, view->records ? view->records->count : 0);
}

DEFINE_VIEW(number, single_start, next_nothing);

static int page_show(struct seq_file *m, void *unused)
{
	struct view *view = m->private;

	return show_number(m, view->records ? bloodtest_pages_used(view->records) : 0);
}

DEFINE_VIEW(page, single_start, next_nothing);

static int drop_show(struct seq_file *m, void *unused)
{
	struct view *view = m->private;

	return show_number(m, view->records ? atomic_long_read(&view->records->dropped) : 0);
}

DEFINE_VIEW(drop, single_start, next_nothing);

/*
 * A position in "str" has the CPU in its upper half and the line in its lower.
 * Each CPU has a heading, its records, and an empty line.
 */
static void *str_start(struct seq_file *m, loff_t *pos)
{
	struct view *view = m->private;

	if (!view->checkup)
		return NULL;
	if (!view->recorder->per_cpu)
		return view->records && *pos < view->records->count ? pos : NULL;

	for (u32 cpu = upper_32_bits(*pos); cpu < nr_cpu_ids; cpu++) {
		if (view->cpu != cpu)
			select_cpu(view, cpu);
		if (cpu_possible(cpu) &&
		    lower_32_bits(*pos) < 2 + (view->records ? view->records->count : 0))
			return pos;
		*pos = (loff_t)(cpu + 1) << 32;
	}
	return NULL;
}

static void *str_next(struct seq_file *m, void *unused, loff_t *pos)
{
	++*pos;
	return str_start(m, pos);
}

static int str_show(struct seq_file *m, void *pos)
{
	u32 line = lower_32_bits(*(loff_t *)pos);
	struct view *view = m->private;

	if (view->recorder->per_cpu && line-- == 0)
		seq_printf(m, "cpu%d\n", view->cpu);
	else if (view->records && line < view->records->count)
		view->recorder->show(m, view->checkup, bloodtest_pages_at(view->records, line));
	else
		seq_putc(m, '\n');
	cond_resched();
	return 0;
}

DEFINE_VIEW(str, str_start, str_next);

static ssize_t bin_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	struct bloodtest_pages *records = file_view(file)->records;

	return records ? bloodtest_pages_read(records, buf, size, pos) : 0;
}

static int bin_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct bloodtest_pages *records = file_view(file)->records;

	return records ? bloodtest_pages_mmap(records, vma) : -EINVAL;
}

static const struct file_operations bin_fops = {
	.open		= number_open,	/* for the view; its text is never asked for */
	.read		= bin_read,
	.mmap		= bin_mmap,
	.llseek		= default_llseek,
	.release	= release_view,
};

static const struct {
	const char *name;
	const struct file_operations *fops;
} stream_files[] = {
	{ "bin", &bin_fops },
	{ "number", &number_fops },
	{ "page", &page_fops },
	{ "drop", &drop_fops },
};

#define CPU_NAME_SIZE	sizeof("cpu4294967295")

static void add_stream_files(struct bloodtest_recorder *recorder, struct dentry *dir)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(stream_files); i++)
		debugfs_create_file_unsafe(stream_files[i].name, 0400, dir, recorder,
					   stream_files[i].fops);
}

void bloodtest_add_results(struct bloodtest_recorder *recorder)
{
	char name[CPU_NAME_SIZE];
	unsigned int cpu;

	debugfs_create_file_unsafe("str", 0400, recorder->dir, recorder, &str_fops);
	if (!recorder->per_cpu) {
		add_stream_files(recorder, recorder->dir);
		return;
	}
	for_each_possible_cpu(cpu) {
		sprintf(name, "cpu%u", cpu);
		add_stream_files(recorder, debugfs_create_dir(name, recorder->dir));
	}
}

void bloodtest_remove_results(struct bloodtest_recorder *recorder)
{
	char name[CPU_NAME_SIZE];
	unsigned int cpu;

	debugfs_lookup_and_remove("str", recorder->dir);
	if (!recorder->per_cpu) {
		for (unsigned int i = 0; i < ARRAY_SIZE(stream_files); i++)
			debugfs_lookup_and_remove(stream_files[i].name, recorder->dir);
		return;
	}
	for_each_possible_cpu(cpu) {
		sprintf(name, "cpu%u", cpu);
		debugfs_lookup_and_remove(name, recorder->dir);
	}
}
