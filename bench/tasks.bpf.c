// SPDX-License-Identifier: GPL-2.0
/* The cheapest peer: a BPF iterator that copies 72 bytes for each thread. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

/* Only the members that are used; the loader finds their offsets in the kernel's BTF. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct sched_entity {
	__u64 sum_exec_runtime;
};

struct task_io_accounting {
	__u64 read_bytes;
	__u64 write_bytes;
};

struct task_struct {
	int pid;
	int tgid;
	__u64 utime;
	__u64 stime;
	__u64 start_time;
	struct sched_entity se;
	struct task_io_accounting ioac;
	char comm[16];
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

struct row {
	int tid, pid;
	__u64 start_time, runtime, utime, stime, read_bytes, write_bytes;
	char comm[16];
};

SEC("iter/task")
int copy_task(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct row row;

	if (!task)
		return 0;

	row.tid = task->pid;
	row.pid = task->tgid;
	row.start_time = task->start_time;
	row.runtime = task->se.sum_exec_runtime;
	row.utime = task->utime;
	row.stime = task->stime;
	row.read_bytes = task->ioac.read_bytes;
	row.write_bytes = task->ioac.write_bytes;
	__builtin_memcpy(row.comm, task->comm, sizeof(row.comm));
	bpf_seq_write(context->meta->seq, &row, sizeof(row));
	return 0;
}

char licence[] SEC("license") = "GPL";
