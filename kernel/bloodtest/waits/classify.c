// SPDX-License-Identifier: GPL-2.0
/*
 * What a thread sleeps for, from its flags and its system call.
 *
 * This runs at each wakeup, so it does not unwind the stack. What it cannot tell
 * is BLOODTEST_WAIT_OTHER, for which the stack is recorded instead.
 */
#include <linux/cgroup.h>
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>
#include <asm/syscall.h>

#include "waits.h"

/* Groups of system calls. A call that is in none is classified by its stack. */
enum call {
	CALL_OTHER,
	CALL_READ,		/* this and the next two have a descriptor first */
	CALL_WRITE,
	CALL_LOCK,
	CALL_FUTEX,
	CALL_POLL,
	CALL_TIMER,
	CALL_IDLE,
	CALL_WAIT,
	CALL_CLONE,
};

static __always_inline enum call group_of(long nr)
{
	switch (nr) {
	case __NR_read:
	case __NR_readv:
	case __NR_pread64:
	case __NR_recvfrom:
	case __NR_recvmsg:
		return CALL_READ;
	case __NR_write:
	case __NR_writev:
	case __NR_pwrite64:
	case __NR_sendto:
	case __NR_sendmsg:
	case __NR_sendmmsg:
	case __NR_connect:
	case __NR_fsync:
	case __NR_fdatasync:
		return CALL_WRITE;
	case __NR_flock:
#ifdef __NR_fcntl64
	case __NR_fcntl64:
#else
	case __NR_fcntl:
#endif
		return CALL_LOCK;
#ifdef __NR_futex
	case __NR_futex:
#endif
#ifdef __NR_futex_time64
	case __NR_futex_time64:
#endif
		return CALL_FUTEX;
#ifdef __NR_poll
	case __NR_poll:
	case __NR_epoll_wait:
#endif
#ifdef __NR_ppoll
	case __NR_ppoll:
	case __NR_pselect6:
#endif
	case __NR_epoll_pwait:
	case __NR_epoll_pwait2:
	case __NR_io_uring_enter:
		return CALL_POLL;
#ifdef __NR_nanosleep
	case __NR_nanosleep:
	case __NR_clock_nanosleep:
#endif
		return CALL_TIMER;
#ifdef __NR_pause
	case __NR_pause:
#endif
#ifdef __NR_accept
	case __NR_accept:
#endif
#ifdef __NR_rt_sigtimedwait
	case __NR_rt_sigtimedwait:
#endif
	case __NR_accept4:
	case __NR_rt_sigsuspend:
		return CALL_IDLE;
#ifdef __NR_wait4
	case __NR_wait4:
#endif
	case __NR_waitid:
		return CALL_WAIT;
#ifdef __NR_vfork
	case __NR_vfork:
#endif
	case __NR_clone:
#ifdef __NR_clone3
	case __NR_clone3:
#endif
		return CALL_CLONE;
	default:
		return CALL_OTHER;
	}
}

static __always_inline enum call call_of(struct task_struct *task)
{
	/* A compat task's numbers are different. */
	if (syscall_get_arch(task) != syscall_get_arch(&init_task))
		return CALL_OTHER;
	return group_of(syscall_get_nr(task, task_pt_regs(task)));
}

static __always_inline unsigned long argument(struct task_struct *task, unsigned int nr)
{
	unsigned long args[6];

	syscall_get_arguments(task, task_pt_regs(task), args);
	return args[nr];
}

/* A contended mutex of glibc's, or of Rust's, has the value 2. */
static bool waits_for_mutex(struct task_struct *task)
{
	int command = argument(task, 1) & FUTEX_CMD_MASK;

	return (command == FUTEX_WAIT && (u32)argument(task, 2) == 2) ||
	       command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
}

static bool makes_no_calls(struct task_struct *task)
{
	return READ_ONCE(task->flags) & (PF_KTHREAD | PF_USER_WORKER);
}

/* Whether the current task writes, and so may run a softirq on its own behalf. */
bool bloodtest_is_sending(void)
{
	return !makes_no_calls(current) && call_of(current) == CALL_WRITE;
}

/*
 * Returns the S_IFMT bits of the file in the task's system call. No reference is
 * taken, or the last fput() could be ours. Another thread can close the file, but
 * both it and its inode keep their types until a grace period has passed.
 */
static umode_t read_file(struct task_struct *task, struct bloodtest_wait *wait)
{
	unsigned int fd = argument(task, 0);
	struct inode *inode;
	struct file *file;

	guard(rcu)();
	file = task->files ? files_lookup_fd_raw(task->files, fd) : NULL;
	/* The file can be in the middle of its reuse. */
	inode = file ? data_race(READ_ONCE(file->f_inode)) : NULL;
	if (!inode)
		return S_IFREG;

	wait->fd = fd;
	wait->object = READ_ONCE(inode->i_ino);
	return READ_ONCE(inode->i_mode) & S_IFMT;
}

static void set(struct bloodtest_wait *wait, enum bloodtest_wait_kind kind,
		enum bloodtest_wait_detail detail)
{
	wait->kind = kind;
	wait->detail = detail;
}

static void classify_io(umode_t type, bool reading, struct bloodtest_wait *wait)
{
	enum bloodtest_wait_detail detail = reading ? BLOODTEST_WAIT_READ : BLOODTEST_WAIT_WRITE;

	if (S_ISFIFO(type))
		set(wait, BLOODTEST_WAIT_PIPE, detail);
	else if (S_ISSOCK(type))
		set(wait, BLOODTEST_WAIT_SOCKET, detail);
	/* A terminal, /dev/fuse, or an anonymous file such as an eventfd */
	else if (reading && (S_ISCHR(type) || !type))
		set(wait, BLOODTEST_WAIT_IDLE, detail);
}

/* An interruptible sleep is the one that the call exists for. */
static void classify_call(struct task_struct *task, enum call call, umode_t type,
			  struct bloodtest_wait *wait)
{
	switch (call) {
	case CALL_READ:
	case CALL_WRITE:
		return classify_io(type, call == CALL_READ, wait);
	case CALL_LOCK:
		return set(wait, BLOODTEST_WAIT_FILE_LOCK, 0);
	case CALL_FUTEX:
		wait->object = argument(task, 0);
		return set(wait, BLOODTEST_WAIT_FUTEX,
			   waits_for_mutex(task) ? BLOODTEST_WAIT_MUTEX : 0);
	case CALL_POLL:
		return set(wait, BLOODTEST_WAIT_IDLE, BLOODTEST_WAIT_POLL);
	case CALL_TIMER:
		return set(wait, BLOODTEST_WAIT_IDLE, BLOODTEST_WAIT_TIMER);
	case CALL_IDLE:
		return set(wait, BLOODTEST_WAIT_IDLE, 0);
	case CALL_WAIT:
		return set(wait, BLOODTEST_WAIT_CHILD, 0);
	default:
		return;
	}
}

static bool in_memstall(struct task_struct *task)
{
#ifdef CONFIG_PSI
	return task->in_memstall;
#else
	return false;
#endif
}

static bool on_rt_mutex(struct task_struct *task)
{
#ifdef CONFIG_RT_MUTEXES
	/* At a wakeup, the waker may be about to clear it. */
	return data_race(task->pi_blocked_on);
#else
	return false;
#endif
}

/**
 * bloodtest_classify - find what a thread sleeps for
 * @task: which is on no CPU, and cannot get one during the call
 * @state: that it went to sleep in
 * @wait: the result
 */
void bloodtest_classify(struct task_struct *task, unsigned int state, struct bloodtest_wait *wait)
{
	enum call call = makes_no_calls(task) ? CALL_IDLE : call_of(task);
	unsigned long lock = task->bloodtest.lock;
	umode_t type = 0;

	*wait = (struct bloodtest_wait){ .fd = -1, .kind = BLOODTEST_WAIT_OTHER };
	if (state & __TASK_TRACED)
		return set(wait, BLOODTEST_WAIT_SUSPENDED, BLOODTEST_WAIT_TRACED);
	if (state & __TASK_STOPPED)
		return set(wait, BLOODTEST_WAIT_SUSPENDED, BLOODTEST_WAIT_STOPPED);
	/* The parent in vfork() passes for frozen too, but its sleep is uninterruptible. */
	if (state & TASK_FROZEN || (cgroup_task_frozen(task) && state & TASK_INTERRUPTIBLE))
		return set(wait, BLOODTEST_WAIT_SUSPENDED, BLOODTEST_WAIT_FROZEN);
	if (state & (TASK_NOLOAD | TASK_PARKED))
		return set(wait, BLOODTEST_WAIT_IDLE, 0);

	if (call == CALL_READ || call == CALL_WRITE || call == CALL_LOCK)
		type = read_file(task, wait);

	if (lock)
		set(wait, BLOODTEST_WAIT_KERNEL_LOCK,
		    (lock & BLOODTEST_LOCK_TYPE) == BLOODTEST_LOCK_MUTEX ? BLOODTEST_WAIT_MUTEX :
									   BLOODTEST_WAIT_RWSEM);
	else if (on_rt_mutex(task) && !(call == CALL_FUTEX && state & TASK_INTERRUPTIBLE))
		set(wait, BLOODTEST_WAIT_KERNEL_LOCK, BLOODTEST_WAIT_RT_MUTEX);
	else if (in_memstall(task))
		set(wait, BLOODTEST_WAIT_MEMORY, 0);
	/* Before in_iowait, which io_uring sets for sockets too. */
	else if (state & TASK_INTERRUPTIBLE)
		classify_call(task, call, type, wait);
	else if (task->in_iowait)
		set(wait, BLOODTEST_WAIT_DISK, 0);
	/* Of the sleeps in clone(), only that of vfork() can be frozen. */
	else if (call == CALL_CLONE && state & TASK_FREEZABLE)
		set(wait, BLOODTEST_WAIT_CHILD, 0);
}
