// SPDX-License-Identifier: GPL-2.0
/* Command lines, for the processes that a report shows. Reading one takes its mmap_lock. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "accounting/internal.h"
#include "core/cli.h"
#include "core/deadline.h"

#define NR_BUSIEST	40
#define MOST_READ	(128 << 10)
/* Of a longer one, this much of each end: what tells two JVMs apart comes last. */
#define KEPT_END	2000
#define ITEM_NS		(200 * NSEC_PER_MSEC)
#define TOTAL_NS	(600 * NSEC_PER_MSEC)

struct cmdline {
	u32 pid;
	u64 start_ns;
	const char *cmdline;
};

static const struct member cmdline_members[] = {
	MEMBER(struct cmdline, pid),
	MEMBER(struct cmdline, start_ns),
	MEMBER_TEXT(struct cmdline, cmdline),
};

static const struct layout cmdline_layout = LAYOUT("cmdlines", struct cmdline, cmdline_members);

struct reading {
	struct stream *stream;
	const struct process **processes;
	size_t count;
};

/* Since the window, it may have called exec, or its pid may have been used again. */
static bool has_same_name(const struct process *process)
{
	char path[32], comm[64];
	ssize_t length;

	snprintf(path, sizeof(path), "/proc/%u/comm", process->pid);
	length = read_small_file(AT_FDCWD, path, comm, sizeof(comm)) - 1;
	return length == (ssize_t)strlen(process->comm) && !memcmp(comm, process->comm, length);
}

static void read_cmdline(void *context, size_t item, struct buffer *answer)
{
	const struct process *process = ((struct reading *)context)->processes[item];
	static const char gap[] = " ... ";
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/cmdline", process->pid);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return;
	if (buffer_read_fd(answer, fd, MOST_READ) || !has_same_name(process))
		answer->size = 0;
	close(fd);

	while (answer->size && !answer->data[answer->size - 1])
		answer->size--;
	if (answer->size > 2 * KEPT_END + strlen(gap)) {
		size_t tail = answer->size < MOST_READ - 1 ? KEPT_END : 0;

		memcpy(answer->data + KEPT_END, gap, strlen(gap));
		memmove(answer->data + KEPT_END + strlen(gap), answer->data + answer->size - tail,
			tail);
		answer->size = KEPT_END + strlen(gap) + tail;
	}
	for (size_t i = 0; i < answer->size; i++)
		answer->data[i] = answer->data[i] ?: ' ';
}

static void keep_cmdline(void *context, size_t item, const void *answer, size_t size)
{
	const struct reading *reading = context;
	const struct process *process = reading->processes[item];

	if (size)
		stream_put(reading->stream,
			   &(struct cmdline){ process->pid, process->start_ns, answer });
}

static void want(struct reading *reading, const struct checkup *checkup, const struct group *row)
{
	const u32 none = BLOODTEST_TASK_KERNEL | BLOODTEST_TASK_EXITED | BLOODTEST_TASK_ZOMBIE;
	const struct process *process = *row->processes;

	if (row->count > 1 || (process->flags & none) || process->pid == checkup->about.tool_pid)
		return;
	for (size_t i = 0; !settings.all && i < reading->count; i++) {
		if (reading->processes[i] == process)
			return;
	}
	reading->processes[reading->count++] = process;
}

static void choose(struct reading *reading, const struct checkup *checkup)
{
	static u64 (*const keys[])(const struct group *) = { row_io, row_memory };
	const struct view *view = &checkup->accounts->scope;

	for (size_t i = 0; i < view->nr_rows && (settings.all || i < NR_BUSIEST); i++)
		want(reading, checkup, &view->rows[i]);
	for (size_t key = 0; !settings.all && key < ARRAY_SIZE(keys); key++) {
		const struct group *top[NR_LARGEST];
		size_t count = top_rows(view, keys[key], top, ARRAY_SIZE(top));

		for (size_t i = 0; i < count; i++)
			want(reading, checkup, top[i]);
	}
}

static int add_cmdlines(struct capture *capture, struct checkup *checkup)
{
	struct reading reading = {};
	struct deadline_job job = {
		.name = "cmdlines", .item_ns = ITEM_NS, .context = &reading,
		.work = read_cmdline, .done = keep_cmdline,
	};

	if (settings.no_cmdline)
		return 0;
	reading.stream = container_add(checkup->container, &cmdline_layout);
	reading.processes = xcalloc(checkup->accounts->scope.nr_rows, sizeof(*reading.processes));
	choose(&reading, checkup);
	job.count = reading.count;
	job.total_ns = TOTAL_NS + reading.count * NSEC_PER_MSEC;
	reading.stream->lost = deadline_run(&job);
	if (reading.stream->lost)
		reading.stream->flags |= BLOODTEST_STREAM_TRUNCATED;
	free(reading.processes);
	return 0;
}

static int load_cmdlines(struct checkup *checkup)
{
	const struct cmdline *cmdlines;
	size_t count;

	cmdlines = container_load(checkup->container, &cmdline_layout, &count);
	for (size_t i = 0; !settings.no_cmdline && i < count; i++) {
		struct process *process;

		process = find_process(checkup->accounts, cmdlines[i].pid, cmdlines[i].start_ns);
		if (process)
			process->cmdline = cmdlines[i].cmdline;
	}
	return 0;
}

DEFINE_PART(cmdlines_part) = {
	.order = ORDER_ACCOUNTS + 10, .name = "cmdlines", .add = add_cmdlines,
	.load = load_cmdlines,
};

static int set_no_cmdline(const char *value)
{
	settings.no_cmdline = true;
	return 0;
}

DEFINE_OPTION(no_cmdline_option) = {
	.order = 170, .name = "no-cmdline", .group = FOR_CAPTURE | FOR_REPORT,
	.set = set_no_cmdline,
	.help = "leave out command lines, which can hold secrets",
};
