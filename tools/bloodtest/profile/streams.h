/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The streams behind a profile. The kernel's "samples" and "maps" are large and
 * mean something only on the machine that they came from, so a capture turns
 * them into the named and merged stacks that are saved. See profile.rst.
 */
#ifndef BLOODTEST_PROFILE_STREAMS_H
#define BLOODTEST_PROFILE_STREAMS_H

#include "accounting/accounts.h"
#include "symbols/symbols.h"

#define UNKNOWN_NAME	"[unknown]"

/* The kernel's */

#define SAMPLE_MAX_FRAMES	118U

struct raw_sample {
	u64 time_ns;
	u64 period;
	u32 pid;
	u32 tid;
	char comm[COMM_SIZE];
	u64 process_start_ns;
	u64 cgroup_id;
	u64 exec_id;
	u32 flags;			/* BLOODTEST_SAMPLE_* */
	u32 nr_kernel;
	u32 nr_user;
	u64 frames[SAMPLE_MAX_FRAMES];	/* in no layout: most of it is unused */
};

struct kernel_symbol {
	const char *name;
	const char *module;
};

struct mapping {
	u32 pid;
	u64 process_start_ns;
	u64 exec_id;
	u64 start;
	u64 end;
	u64 offset;
	const char *path;
	u32 dev_major;
	u32 dev_minor;
	u64 inode;
	u64 size;
	u64 ctime_ns;
	u8 build_id[CODE_MAX_BUILD_ID];
	u32 build_id_size;

	u32 source;			/* see sources.h; 0 until it is sampled */
	bool doubtful;			/* other code was seen at these addresses */
};

extern const struct layout sample_layout, kernel_symbol_layout, mapping_layout;

/* The tool's */

enum {
	PROFILE_CLOCK = 1,
	PROFILE_CPU_TIME = 2,
	PROFILE_THROTTLED = 4,
	PROFILE_NO_LIBELF = 8,
};

struct saved_profile {
	const char *missing;
	const char *event;
	const char *cgroup;
	u32 flags;			/* PROFILE_* */
	u64 frequency_hz;
	u64 fixed_period;
	u64 limit_ns;
	u64 first_ns;
	u64 last_ns;
	u32 unread_files;
};

struct saved_stack {
	u32 pid;
	u32 tid;
	u64 process_start_ns;
	u64 cgroup_id;
	char comm[COMM_SIZE];
	u32 flags;			/* BLOODTEST_SAMPLE_CUT and _INTERRUPT */
	u32 depth;
	u64 samples;
	u64 period;
};

#define CALLS_IN_RECORD	16

/* The frames of one stack after another, running on from record to record. */
struct saved_calls {
	u32 frames[CALLS_IN_RECORD];
};

struct saved_frame {
	const char *symbol;
	const char *object;
	u64 offset;
	u8 kernel;
};

extern const struct layout saved_profile_layout, saved_stack_layout, saved_calls_layout,
			   saved_frame_layout;

/* Whether no stream of this layout lacks one of its fields. */
bool all_recorded(const struct container *container, const struct layout *layout);

extern const struct part profile_part;

/*
 * resolve.c: adds the last three streams, fills in what @saved says of the
 * samples, and returns the longest period among them.
 */
u64 profile_resolve(struct checkup *checkup, struct saved_profile *saved);
/* model.c */
int profile_load(struct checkup *checkup);
/* functions.c */
struct profile;
void profile_rank(struct profile *profile, struct arena *arena);
/* view.c */
void profile_json(struct json *json, const struct checkup *checkup);
void profile_json_process(struct json *json, const struct checkup *checkup,
			  const struct process *process);
const char *profile_hottest_label(const struct checkup *checkup, struct process *const *processes,
				  size_t count);

#endif
