// SPDX-License-Identifier: GPL-2.0
/* The sleeps as a profile: kernel stacks under their kind, weighted by nanoseconds asleep. */
#include "lib/set.h"
#include "model/accounts/accounts.h"
#include "model/profile.h"
#include "model/waits/waits.h"

struct builder {
	const struct checkup *checkup;
	bool idle;
	struct set names;		/* numbers the frames */
	struct buffer stacks;
};

static u32 frame_of(struct builder *builder, const char *name)
{
	return set_add(&builder->names, name, strlen(name) + 1);
}

static void add_stack(struct builder *builder, struct stack stack, u8 kind, u32 number)
{
	const struct waits *waits = builder->checkup->waits;
	const struct wait_stack *from = number && number <= waits->nr_stacks ?
					&waits->stacks[number - 1] : NULL;
	char root[32];
	u32 *frames;

	if (!stack.period || (kind == BLOODTEST_WAIT_IDLE && !builder->idle))
		return;
	stack.depth = (from ? from->depth : 0) + 1;
	frames = arena_alloc(builder->checkup->arena, stack.depth, sizeof(*frames));
	for (u32 i = 0; i + 1 < stack.depth; i++)
		frames[i] = frame_of(builder, from->frames[i]);
	snprintf(root, sizeof(root), "[%s]", wait_kind_name(kind));
	frames[stack.depth - 1] = frame_of(builder, root);
	stack.frames = frames;
	buffer_add(&builder->stacks, &stack, sizeof(stack));
}

static struct stack stack_in(const struct process *process, u32 tid, const char *comm)
{
	return (struct stack){
		.pid = process->pid, .tid = tid, .process_start_ns = process->start_ns,
		.cgroup_id = process->cgroup_id, .comm = comm, .process = process->name,
	};
}

static void add_process(struct builder *builder, const struct process *process)
{
	const struct checkup *checkup = builder->checkup;
	size_t cursor = 0, count;
	struct stack stack;
	struct wait wait;

	for (size_t i = 0; i < process->nr_active; i++) {
		const struct thread *thread = &process->threads[i];
		const struct sleep_record *sleep = sleeps_of_thread(checkup->waits, thread->tid,
								    thread->start_ns, &count);

		for (stack = stack_in(process, thread->tid, thread->comm); count--; sleep++) {
			stack.samples = sleep->count;
			stack.period = sleep->sleep_ns;
			add_stack(builder, stack, sleep->kind, sleep->stack);
		}
	}
	while (!process_exited(process) &&
	       wait_next_of_process(checkup->waits, process->pid, &cursor, &wait)) {
		stack = stack_in(process, wait.tid, arena_strdup(checkup->arena, wait.comm));
		stack.samples = 1;
		stack.period = min(wait.age_ns, checkup->window_ns);
		add_stack(builder, stack, wait.kind, wait.stack);
	}
}

const struct profile *profile_off_cpu(const struct checkup *checkup, const struct view *view,
				      bool idle)
{
	struct profile *profile = arena_alloc(checkup->arena, 1, sizeof(*profile));
	struct builder builder = { .checkup = checkup, .idle = idle };

	profile->missing = checkup->waits->untimed;
	if (profile->missing)
		return profile;
	for (size_t i = 0; i < view->nr_processes; i++)
		add_process(&builder, view->processes[i]);

	profile->event = "off-cpu";
	profile->off_cpu = true;
	profile->last_ns = checkup->window_ns;
	profile->nr_stacks = builder.stacks.size / sizeof(*profile->stacks);
	profile->stacks = arena_take(checkup->arena, &builder.stacks);
	profile->nr_frames = builder.names.count;
	profile->frames = arena_alloc(checkup->arena, profile->nr_frames, sizeof(struct frame));
	for (size_t i = 0; i < profile->nr_frames; i++) {
		const char *name = arena_strdup(checkup->arena, builder.names.items[i].key);

		profile->frames[i] = (struct frame){
			.symbol = name, .label = name, .object = "[kernel]", .kernel = *name != '[',
		};
	}
	set_free(&builder.names);
	profile_rank(profile, checkup->arena);
	return profile;
}
