// SPDX-License-Identifier: GPL-2.0
/*
 * Processes. Most of a machine's are asleep, so their records are only glanced
 * at, in place. A struct process is made for one that somebody will ask about.
 */
#include <stdlib.h>

#include "accounting/internal.h"
#include "core/cli.h"

/* With this many children, even a short-lived process is more than a go-between. */
#define MANY_CHILDREN	8
#define NO_RECORD	SIZE_MAX
#define NOTABLE		(BLOODTEST_TASK_BORN | BLOODTEST_TASK_EXITED | BLOODTEST_TASK_ZOMBIE)

static const struct member process_members[] = {
	MEMBER(struct process, pid),
	MEMBER(struct process, start_ns),
	MEMBER(struct process, ppid),
	MEMBER(struct process, parent_start_ns),
	MEMBER_CHARS(struct process, comm),
	MEMBER(struct process, uid),
	MEMBER(struct process, flags),
	MEMBER(struct process, nr_threads),
	MEMBER(struct process, exit_code),
	MEMBER(struct process, cgroup_id),
	MEMBER(struct process, rss_bytes),
	MEMBER(struct process, swap_bytes),
	MEMBER(struct process, children_cpu_ns),
};

const struct layout process_layout = LAYOUT("processes", struct process, process_members);

enum visit { NOT_VISITED, VISITING, VISITED };

struct node {
	struct process process;
	enum visit visit;
	bool below_pid;			/* is, or descends from, that of --pid */
};

struct key {
	u64 pid;
	u64 start_ns;
	size_t index;
};

struct census {
	struct checkup *checkup;
	struct accounts *accounts;
	const struct stream *stream;
	struct loader loader;
	struct field pid, start_ns, flags, rss;
	size_t nr_sorted;		/* the first records are in order of pid */
	struct key *rest;		/* the others, once sorted */
	struct process **by_record;
	struct buffer known;
};

static struct node *node_of(struct process *process)
{
	return (struct node *)process;
}

int process_order(u32 pid, u64 start_ns, const struct process *process)
{
	return compare_u64(pid, process->pid) ?: compare_u64(start_ns, process->start_ns);
}

static int by_identity(const void *a, const void *b)
{
	const struct process *x = *(struct process *const *)a;

	return process_order(x->pid, x->start_ns, *(struct process *const *)b);
}

static int by_key(const void *a, const void *b)
{
	const struct key *x = a, *y = b;

	return compare_u64(x->pid, y->pid) ?: compare_u64(x->start_ns, y->start_ns);
}

static int is_key(const void *a, const void *entry)
{
	const struct key *key = a;

	return process_order(key->pid, key->start_ns, *(struct process *const *)entry);
}

struct process *find_process(const struct accounts *accounts, u32 pid, u64 start_ns)
{
	const struct key key = { .pid = pid, .start_ns = start_ns };
	struct process **found;

	found = bsearch(&key, accounts->known, accounts->nr_known, sizeof(*found), is_key);
	return found ? *found : NULL;
}

static struct key key_at(const struct census *census, size_t index)
{
	const void *record = stream_record(census->stream, index);

	return (struct key){ field_u64(&census->pid, record), field_u64(&census->start_ns, record),
			     index };
}

/* Where a start time was not recorded, the pid has to do. */
static int matches(const void *a, const void *b)
{
	const struct key *x = a, *y = b;

	if (measured(x->start_ns) && measured(y->start_ns))
		return by_key(x, y);
	return compare_u64(x->pid, y->pid);
}

static size_t locate(const struct census *census, u32 pid, u64 start_ns)
{
	const struct key wanted = { .pid = pid, .start_ns = start_ns }, *found;
	size_t low = 0, high = census->nr_sorted;

	if (!census->stream)
		return NO_RECORD;
	while (low < high) {
		struct key middle = key_at(census, low + (high - low) / 2);
		int order = matches(&wanted, &middle);

		if (!order)
			return middle.index;
		if (order < 0)
			high = middle.index;
		else
			low = middle.index + 1;
	}
	found = bsearch(&wanted, census->rest, census->stream->count - census->nr_sorted,
			sizeof(wanted), matches);
	return found ? found->index : NO_RECORD;
}

static struct process *new_process(struct census *census)
{
	struct process *process = arena_alloc(census->checkup->arena, 1, sizeof(struct node));

	process->name = process->comm;
	process->usage = census->accounts->idle;
	buffer_add(&census->known, &process, sizeof(process));
	return process;
}

static struct process *process_at(struct census *census, size_t index)
{
	struct process *process = census->by_record[index];

	if (process)
		return process;
	process = new_process(census);
	census->by_record[index] = process;
	loader_get(&census->loader, stream_record(census->stream, index), process);
	process->cgroup = find_cgroup_id(census->accounts, process->cgroup_id);
	if (process->flags & BLOODTEST_TASK_NO_MEMORY) {
		process->rss_bytes = NOT_MEASURED;
		process->swap_bytes = NOT_MEASURED;
	}
	return process;
}

struct largest {
	u64 bytes[NR_LARGEST];
	size_t index[NR_LARGEST];
};

static void rank(struct largest *largest, u64 bytes, size_t index)
{
	size_t at = NR_LARGEST - 1;

	for (; at && bytes > largest->bytes[at - 1]; at--) {
		largest->bytes[at] = largest->bytes[at - 1];
		largest->index[at] = largest->index[at - 1];
	}
	largest->bytes[at] = bytes;
	largest->index[at] = index;
}

static bool is_plain(const struct field *field, size_t size)
{
	return field_recorded(field) && field->size == size && !field->swapped;
}

/*
 * From @index to the end of its block, counts the records that go on in order of
 * pid and are of sleepers no larger than @floor. There is no more to do for
 * those, and they are nearly all. The fields must be plain.
 */
static size_t count_dull(const struct census *census, size_t index, u64 floor, u64 *previous)
{
	const struct stream *stream = census->stream;
	const size_t pid_at = census->pid.offset, flags_at = census->flags.offset;
	const size_t rss_at = census->rss.offset, step = stream->record_size;
	const size_t most = stream_run(stream, index);
	const u8 *record = stream_record(stream, index);
	u64 last = *previous, rss;
	u32 pid, flags;
	size_t count;

	for (count = 0; count < most; count++, record += step) {
		memcpy(&pid, record + pid_at, sizeof(pid));
		memcpy(&flags, record + flags_at, sizeof(flags));
		memcpy(&rss, record + rss_at, sizeof(rss));
		if (pid <= last || flags & NOTABLE || rss > floor)
			break;
		last = pid;
	}
	*previous = last;
	return count;
}

/* The one loop over the sleepers. */
static void glance(struct census *census, bool every)
{
	const struct stream *stream = census->stream;
	const struct field children_field = stream_field(stream, "children_cpu_ns");
	const bool quick = !every && !field_recorded(&children_field) &&
			   is_plain(&census->pid, sizeof(u32)) &&
			   is_plain(&census->flags, sizeof(u32)) &&
			   is_plain(&census->rss, sizeof(u64));
	struct accounts *accounts = census->accounts;
	struct largest largest = {};
	u64 previous = 0;

	accounts->total_processes = 0;
	for (size_t index = 0; index < stream->count; index++) {
		const void *record;
		u64 flags, rss, pid;
		size_t dull = 0;

		if (quick && census->nr_sorted == index)
			dull = count_dull(census, index, largest.bytes[NR_LARGEST - 1], &previous);
		if (dull) {
			accounts->total_processes += dull;
			census->nr_sorted += dull;
			index += dull - 1;
			continue;
		}

		record = stream_record(stream, index);
		flags = or_zero(field_u64(&census->flags, record));
		rss = or_zero(field_u64(&census->rss, record));
		pid = field_u64(&census->pid, record);
		if (census->nr_sorted == index && pid > previous)
			census->nr_sorted++;
		previous = pid;
		if (rss > largest.bytes[NR_LARGEST - 1] &&
		    !(flags & (BLOODTEST_TASK_EXITED | BLOODTEST_TASK_NO_MEMORY)))
			rank(&largest, rss, index);
		accounts->total_processes += !(flags & BLOODTEST_TASK_EXITED) ||
					     (flags & BLOODTEST_TASK_ZOMBIE);
		if (!every && !(flags & NOTABLE) && !or_zero(field_u64(&children_field, record)))
			continue;
		process_at(census, index);
		accounts->nr_born += !!(flags & BLOODTEST_TASK_BORN);
		accounts->nr_exited += !!(flags & BLOODTEST_TASK_EXITED);
		accounts->nr_zombies += !!(flags & BLOODTEST_TASK_ZOMBIE);
	}
	for (size_t i = 0; i < NR_LARGEST && largest.bytes[i]; i++)
		process_at(census, largest.index[i]);
}

static void read_records(struct census *census)
{
	const struct about *about = &census->checkup->about;
	const struct stream *stream = census->stream;
	size_t nr_rest;

	loader_init(&census->loader, stream, &process_layout);
	census->pid = stream_field(stream, "pid");
	census->start_ns = stream_field(stream, "start_ns");
	census->flags = stream_field(stream, "flags");
	census->rss = stream_field(stream, "rss_bytes");
	census->by_record = xcalloc(stream->count, sizeof(*census->by_record));
	glance(census, settings.all || about->scope_pid || about->scope_cgroup);

	nr_rest = stream->count - census->nr_sorted;
	census->rest = xcalloc(nr_rest, sizeof(*census->rest));
	for (size_t i = 0; i < nr_rest; i++)
		census->rest[i] = key_at(census, census->nr_sorted + i);
	sort(census->rest, nr_rest, sizeof(*census->rest), by_key);
}

static struct process *process_of(struct census *census, const struct thread *thread)
{
	size_t index = locate(census, thread->pid, thread->process_start_ns);
	struct process *process;

	if (index != NO_RECORD && !process_at(census, index)->nr_active)
		return process_at(census, index);

	process = new_process(census);
	process->unrecorded = true;
	process->pid = thread->pid;
	process->start_ns = thread->process_start_ns;
	memcpy(process->comm, thread->comm, sizeof(process->comm));
	process->flags = thread->flags & BLOODTEST_TASK_KERNEL;
	process->cgroup_id = thread->cgroup_id;
	process->cgroup = thread->cgroup;
	process->uid = NOT_MEASURED;
	process->nr_threads = NOT_MEASURED;
	process->rss_bytes = NOT_MEASURED;
	process->swap_bytes = NOT_MEASURED;
	process->children_cpu_ns = NOT_MEASURED;
	return process;
}

static void attach_threads(struct census *census)
{
	struct accounts *accounts = census->accounts;
	struct process *process = NULL;

	for (size_t i = 0; i < accounts->nr_threads; i++) {
		struct thread *thread = &accounts->threads[i];

		if (!i || thread->pid != thread[-1].pid ||
		    thread->process_start_ns != thread[-1].process_start_ns) {
			process = process_of(census, thread);
			process->threads = thread;
			process->usage = no_usage;
			if (process->flags & BLOODTEST_TASK_KERNEL)
				process->name = thread->name;
		}
		thread->process = process;
		process->nr_active++;
		process->nr_blocked += thread->state == 'D';
		usage_add(&process->usage, &thread->usage);
	}
}

/* The list grows under the loop, which so reaches every ancestor. */
static void attach_parents(struct census *census)
{
	for (size_t i = 0; i < census->known.size / sizeof(struct process *); i++) {
		struct process *process = ((struct process **)census->known.data)[i];
		size_t index = locate(census, process->ppid, process->parent_start_ns);

		if (!process->ppid || index == NO_RECORD)
			continue;
		process->parent = process_at(census, index);
		process->parent->nr_children += process_exited(process);
	}
}

static bool go_between(const struct about *about, const struct process *process)
{
	return process_short_lived(process) && process->pid != about->command_pid &&
	       process->nr_children < MANY_CHILDREN && process->starter;
}

static bool in_cgroup_scope(const struct about *about, const struct cgroup *cgroup)
{
	return cgroup ? cgroup->in_scope : !about->scope_cgroup;
}

/* Its parent has been settled. */
static void settle(const struct about *about, struct process *process)
{
	struct process *parent = process->parent;
	struct node *node = node_of(process);

	node->visit = VISITED;
	node->below_pid = !about->scope_pid || process->pid == about->scope_pid ||
			  (parent && node_of(parent)->below_pid);
	process->starter = parent && go_between(about, parent) ? parent->starter : parent;
	process->in_scope = node->below_pid && in_cgroup_scope(about, process->cgroup);
	for (size_t i = 0; i < process->nr_active; i++) {
		struct thread *thread = &process->threads[i];

		thread->in_scope = node->below_pid && in_cgroup_scope(about, thread->cgroup);
		process->in_scope |= thread->in_scope;
	}
}

/* From the top down, without recursion. A file can claim a circle of parents: cut it. */
static void settle_all(const struct about *about, const struct accounts *accounts)
{
	struct process **path = xcalloc(accounts->nr_known, sizeof(*path));

	for (size_t i = 0; i < accounts->nr_known; i++) {
		struct process *process = accounts->known[i];
		size_t depth = 0;

		for (; process && node_of(process)->visit == NOT_VISITED;
		     process = process->parent) {
			node_of(process)->visit = VISITING;
			path[depth++] = process;
			if (process->parent && node_of(process->parent)->visit == VISITING)
				process->parent = NULL;
		}
		while (depth--)
			settle(about, path[depth]);
	}
	free(path);
}

void load_processes(struct checkup *checkup, struct accounts *accounts)
{
	struct census census = {
		.checkup = checkup,
		.accounts = accounts,
		.stream = container_find(checkup->container, process_layout.name),
	};

	accounts->total_processes = NOT_MEASURED;
	if (census.stream)
		read_records(&census);
	if (checkup->from_proc)
		accounts->nr_exited = NOT_MEASURED;
	attach_threads(&census);
	attach_parents(&census);
	free(census.by_record);
	free(census.rest);

	accounts->nr_known = census.known.size / sizeof(*accounts->known);
	accounts->known = arena_take(checkup->arena, &census.known);
	sort(accounts->known, accounts->nr_known, sizeof(*accounts->known), by_identity);
	settle_all(&checkup->about, accounts);
}
