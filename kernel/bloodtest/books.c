// SPDX-License-Identifier: GPL-2.0
/*
 * From totals seen at odd moments to one record of the window for each thread.
 *
 * The walks and the hooks only write down what they see. Every race between
 * them is decided here, afterwards, with no task to look at and no lock to take:
 *
 * - A thread that is younger than the window starts from zero.
 *
 * - An older one starts from its baseline. It has none if it exited ahead of the
 *   first walk, or if memory ran out. It is then charged nothing, and counted:
 *   to charge it for its whole life would be the worst possible error.
 *
 * - A thread that both a hook and the last walk saw gets one record.
 *
 * - A thread is known by its tid, start time and address. The first two can be
 *   another's: in exec, a thread takes over those of its leader. So its record
 *   ends there, and that sighting is the baseline of its next one. The last
 *   can be another's too, but only that of a thread that began later.
 */
#include <linux/math64.h>

#include "books.h"

#define LOG_RESERVE	32

#define FIGURE(name, index, unit) \
	BLOODTEST_FIELD_AS(struct bloodtest_thread_record, u64, figures[index], name, unit)

static const struct bloodtest_field thread_fields[] = {
	BLOODTEST_FIELD(struct bloodtest_thread_record, u32, tid),
	BLOODTEST_FIELD(struct bloodtest_thread_record, u32, pid),
	BLOODTEST_FIELD(struct bloodtest_thread_record, u32, flags),
	BLOODTEST_FIELD(struct bloodtest_thread_record, s32, exit_code),
	BLOODTEST_FIELD(struct bloodtest_thread_record, u32, cpu),
	BLOODTEST_FIELD_TEXT(struct bloodtest_thread_record, name),
	BLOODTEST_FIELD(struct bloodtest_thread_record, u8, state),
	BLOODTEST_FIELD_NS(struct bloodtest_thread_record, start_ns),
	BLOODTEST_FIELD_NS(struct bloodtest_thread_record, process_start_ns),
	BLOODTEST_FIELD(struct bloodtest_thread_record, u64, cgroup_id),
	BLOODTEST_FIELD_CHARS(struct bloodtest_thread_record, comm),
	FIGURE("cpu_ns", BLOODTEST_CPU_NS, "ns"),
	FIGURE("user_ns", BLOODTEST_USER_NS, "ns"),
	FIGURE("system_ns", BLOODTEST_SYSTEM_NS, "ns"),
	FIGURE("wait_ns", BLOODTEST_WAIT_NS, "ns"),
	FIGURE("voluntary_switches", BLOODTEST_VOLUNTARY_SWITCHES, ""),
	FIGURE("involuntary_switches", BLOODTEST_INVOLUNTARY_SWITCHES, ""),
	FIGURE("minor_faults", BLOODTEST_MINOR_FAULTS, ""),
	FIGURE("major_faults", BLOODTEST_MAJOR_FAULTS, ""),
	FIGURE("read_bytes", BLOODTEST_READ_BYTES, "bytes"),
	FIGURE("write_bytes", BLOODTEST_WRITE_BYTES, "bytes"),
	FIGURE("cancelled_write_bytes", BLOODTEST_CANCELLED_WRITE_BYTES, "bytes"),
	FIGURE("read_chars", BLOODTEST_READ_CHARS, "bytes"),
	FIGURE("write_chars", BLOODTEST_WRITE_CHARS, "bytes"),
};

const struct bloodtest_layout bloodtest_thread_layout =
	BLOODTEST_LAYOUT("threads", struct bloodtest_thread_record, thread_fields);

/**
 * bloodtest_books_open - prepare zeroed books
 * @books: to be freed later, even if this fails
 * @checkup: gets the stream of threads, and pays
 *
 * Return: 0 or an errno.
 */
int bloodtest_books_open(struct bloodtest_books *books, struct bloodtest_checkup *checkup)
{
	const size_t reading = sizeof(struct bloodtest_reading);
	const size_t sighting = sizeof(struct bloodtest_sighting);

	books->records = bloodtest_add_stream(checkup, &bloodtest_thread_layout, -1,
					      BLOODTEST_MAX_RECORDS, 0);
	if (IS_ERR(books->records))
		return PTR_ERR(books->records);

	/* The shares leave room for the records that these turn into. */
	return bloodtest_init_scratch(checkup, &books->baselines, reading, 4) ?:
	       bloodtest_init_scratch(checkup, &books->log, sighting, 6) ?:
	       bloodtest_init_scratch(checkup, &books->ends, sighting, 6) ?:
	       bloodtest_pages_reserve(&books->log, LOG_RESERVE, BLOODTEST_GFP);
}

void bloodtest_books_free(struct bloodtest_books *books)
{
	bloodtest_pages_free(&books->baselines);
	bloodtest_pages_free(&books->log);
	bloodtest_pages_free(&books->ends);
}

/* The entry for the same thread in a walk's buffer, or NULL. */
static void *find_in_walk(struct bloodtest_pages *walk, const struct bloodtest_reading *reading)
{
	struct bloodtest_reading *found;

	found = bloodtest_pages_search(walk, walk->count, offsetof(typeof(*found), tid),
				       reading->tid);
	return found && found->task == reading->task && found->start_ns == reading->start_ns ?
	       found : NULL;
}

static struct bloodtest_sighting *renamed_at(struct bloodtest_books *books, const void *task)
{
	struct bloodtest_sighting *sighting;

	hash_for_each_possible(books->renamed, sighting, renamed, (unsigned long)task)
		if (sighting->reading.task == task)
			return sighting;
	return NULL;
}

static const struct bloodtest_reading *find_renamed(struct bloodtest_books *books,
						    const struct bloodtest_reading *reading)
{
	struct bloodtest_sighting *before = renamed_at(books, reading->task);

	/* The leader that it became is older; whoever reuses its address is younger. */
	return before && before->reading.start_ns >= reading->start_ns ? &before->reading : NULL;
}

static void add_renamed(struct bloodtest_books *books, struct bloodtest_sighting *sighting)
{
	struct bloodtest_sighting *before = renamed_at(books, sighting->reading.task);

	if (before)
		hash_del(&before->renamed);
	hash_add(books->renamed, &sighting->renamed, (unsigned long)sighting->reading.task);
}

/* Ticks say how CPU time splits, but only the scheduler's clock how much there was. */
static void split_cpu_time(struct bloodtest_thread_record *record)
{
	u64 *figures = record->figures;
	u64 ticks = figures[BLOODTEST_USER_NS] + figures[BLOODTEST_SYSTEM_NS];
	u64 cpu = figures[BLOODTEST_CPU_NS];

	if (ticks) {
		figures[BLOODTEST_USER_NS] = mul_u64_u64_div_u64(cpu, figures[BLOODTEST_USER_NS],
								 ticks);
		figures[BLOODTEST_SYSTEM_NS] = cpu - figures[BLOODTEST_USER_NS];
	} else if (cpu) {
		record->flags |= BLOODTEST_TASK_UNSPLIT;
	}
}

static void charge(struct bloodtest_books *books, const struct bloodtest_sighting *sighting)
{
	static const struct bloodtest_reading zero;
	const struct bloodtest_reading *to = &sighting->reading, *from;
	struct bloodtest_thread_record *record;
	u32 flags = sighting->flags;

	from = find_renamed(books, to) ?: find_in_walk(&books->baselines, to);
	if (from) {
		/* The sighting only knows whether it has called exec in all its life. */
		if (from->exec_id == to->exec_id && sighting->occasion != BLOODTEST_AT_EXEC)
			flags &= ~BLOODTEST_TASK_EXECED;
	} else if (to->start_ns >= books->start_ns) {
		from = &zero;
		flags |= BLOODTEST_TASK_BORN;
	} else {
		from = to;
		flags = (flags | BLOODTEST_TASK_NO_BASELINE) & ~BLOODTEST_TASK_EXECED;
	}

	/* On a runqueue in name only: asleep, with its dequeue put off. */
	if (sighting->state == 'S' && !(flags & ~BLOODTEST_TASK_KERNEL) &&
	    !memcmp(from->figures, to->figures, sizeof(to->figures)))
		return;

	record = bloodtest_pages_add(books->records, BLOODTEST_GFP);
	if (!record)
		return;

	record->tid = to->tid;
	record->pid = sighting->pid;
	record->flags = flags;
	record->exit_code = sighting->exit_code;
	record->cpu = sighting->cpu;
	record->state = sighting->state;
	record->start_ns = to->start_ns;
	record->process_start_ns = sighting->process_start_ns;
	record->cgroup_id = sighting->cgroup_id;
	memcpy(record->comm, sighting->comm, sizeof(record->comm));
	for (int i = 0; i < BLOODTEST_NR_FIGURES; i++)
		record->figures[i] = max(to->figures[i], from->figures[i]) - from->figures[i];
	split_cpu_time(record);

	if (flags & BLOODTEST_TASK_NO_BASELINE)
		books->no_baseline++;
}

/* Either can be the later one, so take the larger of each figure. */
static void merge_end(struct bloodtest_books *books, struct bloodtest_sighting *sighting)
{
	struct bloodtest_sighting *end = find_in_walk(&books->ends, &sighting->reading);
	u64 *figures = sighting->reading.figures;

	if (!end || end->occasion == BLOODTEST_MERGED)
		return;

	for (int i = 0; i < BLOODTEST_NR_FIGURES; i++)
		figures[i] = max(figures[i], end->reading.figures[i]);
	sighting->flags |= end->flags;
	if (end->flags & BLOODTEST_TASK_ZOMBIE || sighting->occasion == BLOODTEST_AT_EXEC)
		sighting->state = end->state;
	end->occasion = BLOODTEST_MERGED;
}

/**
 * bloodtest_books_settle - write the records
 * @books: that nothing is added to any more
 *
 * Return: 0, or -EINTR if the caller was killed.
 */
int bloodtest_books_settle(struct bloodtest_books *books)
{
	struct bloodtest_sighting *sighting;

	bloodtest_for_each_record(sighting, &books->log) {
		if (sighting->occasion != BLOODTEST_IN_EXEC) {
			merge_end(books, sighting);
			charge(books, sighting);
		}
		if (sighting->occasion != BLOODTEST_AT_EXIT)
			add_renamed(books, sighting);
		if (bloodtest_yield())
			return -EINTR;
	}
	bloodtest_for_each_record(sighting, &books->ends) {
		if (sighting->occasion != BLOODTEST_MERGED)
			charge(books, sighting);
		if (bloodtest_yield())
			return -EINTR;
	}

	atomic_long_add(atomic_long_read(&books->log.dropped) +
			atomic_long_read(&books->ends.dropped), &books->records->dropped);
	return 0;
}
