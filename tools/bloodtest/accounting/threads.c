// SPDX-License-Identifier: GPL-2.0
/* What each thread did. All other figures are sums of these. */
#include "accounting/internal.h"

#define USAGE(member) \
	{ #member, BLOODTEST_TYPE_UNSIGNED, offsetof(struct thread, usage.member), sizeof(u64), 1 }

/* The usage comes first, in the order of its struct. */
static const struct member thread_members[] = {
	USAGE(cpu_ns),
	USAGE(user_ns),
	USAGE(system_ns),
	USAGE(wait_ns),
	USAGE(voluntary_switches),
	USAGE(involuntary_switches),
	USAGE(minor_faults),
	USAGE(major_faults),
	USAGE(read_bytes),
	USAGE(write_bytes),
	USAGE(cancelled_write_bytes),
	USAGE(read_chars),
	USAGE(write_chars),
	MEMBER(struct thread, tid),
	MEMBER(struct thread, pid),
	MEMBER(struct thread, process_start_ns),
	MEMBER(struct thread, start_ns),
	MEMBER_CHARS(struct thread, comm),
	MEMBER_TEXT(struct thread, name),
	MEMBER(struct thread, flags),
	MEMBER(struct thread, state),
	MEMBER(struct thread, exit_code),
	MEMBER(struct thread, cpu),
	MEMBER(struct thread, cgroup_id),
};

const struct layout thread_layout = LAYOUT("threads", struct thread, thread_members);

const struct usage no_usage = { .figures = { [0 ... NR_FIGURES - 1] = NOT_MEASURED } };

const char *figure_name(size_t figure)
{
	return thread_members[figure].name;
}

void usage_add(struct usage *sum, const struct usage *usage)
{
	for (size_t i = 0; i < NR_FIGURES; i++)
		sum->figures[i] = add_measured(sum->figures[i], usage->figures[i]);
}

u64 usage_io(const struct usage *usage)
{
	return add_measured(usage->read_bytes, usage->write_bytes);
}

static void forget_uncounted(const struct checkup *checkup, struct usage *usage)
{
	u32 flags = checkup->container->header.flags;

	if (!(flags & BLOODTEST_HAS_IO_BYTES)) {
		usage->read_bytes = NOT_MEASURED;
		usage->write_bytes = NOT_MEASURED;
		usage->cancelled_write_bytes = NOT_MEASURED;
	}
	if (!(flags & BLOODTEST_HAS_IO_CHARS)) {
		usage->read_chars = NOT_MEASURED;
		usage->write_chars = NOT_MEASURED;
	}
}

static void find_what_is_measured(const struct checkup *checkup, struct accounts *accounts)
{
	const struct stream *stream = container_find(checkup->container, thread_layout.name);

	for (size_t i = 0; i < NR_FIGURES; i++) {
		struct field field = stream_field(stream, figure_name(i));

		accounts->idle.figures[i] = field_recorded(&field) ? 0 : NOT_MEASURED;
	}
	if (!(checkup->container->header.flags & BLOODTEST_HAS_IO_BYTES))
		accounts->no_io = "this kernel has no CONFIG_TASK_IO_ACCOUNTING";
	else if (!measured(usage_io(&accounts->idle)))
		accounts->no_io = "not recorded";
	forget_uncounted(checkup, &accounts->idle);
}

static int by_process(const void *a, const void *b)
{
	const struct thread *x = a, *y = b;

	return compare_u64(x->pid, y->pid) ?:
	       compare_u64(x->process_start_ns, y->process_start_ns) ?:
	       compare_u64(or_zero(y->usage.cpu_ns), or_zero(x->usage.cpu_ns)) ?:
	       compare_u64(x->tid, y->tid) ?: compare_u64(x->start_ns, y->start_ns);
}

void load_threads(struct checkup *checkup, struct accounts *accounts)
{
	find_what_is_measured(checkup, accounts);
	accounts->threads = container_load(checkup->container, &thread_layout,
					   &accounts->nr_threads);
	for (size_t i = 0; i < accounts->nr_threads; i++) {
		struct thread *thread = &accounts->threads[i];

		forget_uncounted(checkup, &thread->usage);
		if (thread->flags & BLOODTEST_TASK_UNSPLIT && thread->usage.cpu_ns) {
			thread->usage.user_ns = NOT_MEASURED;
			thread->usage.system_ns = NOT_MEASURED;
		}
		if (thread->flags & BLOODTEST_TASK_NO_BASELINE) {
			thread->usage = no_usage;
			accounts->nr_no_baseline++;
		}
	}
	sort(accounts->threads, accounts->nr_threads, sizeof(*accounts->threads), by_process);

	for (size_t i = 0; i < accounts->nr_threads; i++) {
		struct thread *thread = &accounts->threads[i];

		thread->name = thread->name ?: thread->comm;
		thread->cgroup = find_cgroup_id(accounts, thread->cgroup_id);
		if (thread->cgroup)
			usage_add(&thread->cgroup->own, &thread->usage);
	}
}
