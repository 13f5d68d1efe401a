// SPDX-License-Identifier: GPL-2.0
/* The fields of the streams behind a profile. */
#include "profile/streams.h"

static const struct member sample_members[] = {
	MEMBER(struct raw_sample, time_ns),
	MEMBER(struct raw_sample, period),
	MEMBER(struct raw_sample, pid),
	MEMBER(struct raw_sample, tid),
	MEMBER_CHARS(struct raw_sample, comm),
	MEMBER(struct raw_sample, process_start_ns),
	MEMBER(struct raw_sample, cgroup_id),
	MEMBER(struct raw_sample, exec_id),
	MEMBER(struct raw_sample, flags),
	MEMBER(struct raw_sample, nr_kernel),
	MEMBER(struct raw_sample, nr_user),
};

const struct layout sample_layout = LAYOUT("samples", struct raw_sample, sample_members);

static const struct member kernel_symbol_members[] = {
	MEMBER_TEXT(struct kernel_symbol, name),
	MEMBER_TEXT(struct kernel_symbol, module),
};

const struct layout kernel_symbol_layout =
	LAYOUT("symbols", struct kernel_symbol, kernel_symbol_members);

static const struct member mapping_members[] = {
	MEMBER(struct mapping, pid),
	MEMBER(struct mapping, process_start_ns),
	MEMBER(struct mapping, exec_id),
	MEMBER(struct mapping, start),
	MEMBER(struct mapping, end),
	MEMBER(struct mapping, offset),
	MEMBER_TEXT(struct mapping, path),
	MEMBER(struct mapping, dev_major),
	MEMBER(struct mapping, dev_minor),
	MEMBER(struct mapping, inode),
	MEMBER(struct mapping, size),
	MEMBER(struct mapping, ctime_ns),
	MEMBER_ARRAY(struct mapping, build_id),
	MEMBER(struct mapping, build_id_size),
};

const struct layout mapping_layout = LAYOUT("maps", struct mapping, mapping_members);

static const struct member saved_profile_members[] = {
	MEMBER_TEXT(struct saved_profile, missing),
	MEMBER_TEXT(struct saved_profile, event),
	MEMBER_TEXT(struct saved_profile, cgroup),
	MEMBER(struct saved_profile, flags),
	MEMBER(struct saved_profile, frequency_hz),
	MEMBER(struct saved_profile, fixed_period),
	MEMBER(struct saved_profile, limit_ns),
	MEMBER(struct saved_profile, first_ns),
	MEMBER(struct saved_profile, last_ns),
	MEMBER(struct saved_profile, unread_files),
};

const struct layout saved_profile_layout =
	LAYOUT("profile", struct saved_profile, saved_profile_members);

static const struct member saved_stack_members[] = {
	MEMBER(struct saved_stack, pid),
	MEMBER(struct saved_stack, tid),
	MEMBER(struct saved_stack, process_start_ns),
	MEMBER(struct saved_stack, cgroup_id),
	MEMBER_CHARS(struct saved_stack, comm),
	MEMBER(struct saved_stack, flags),
	MEMBER(struct saved_stack, depth),
	MEMBER(struct saved_stack, samples),
	MEMBER(struct saved_stack, period),
};

const struct layout saved_stack_layout =
	LAYOUT("profile_stacks", struct saved_stack, saved_stack_members);

static const struct member saved_calls_members[] = {
	MEMBER_ARRAY(struct saved_calls, frames),
};

const struct layout saved_calls_layout =
	LAYOUT("profile_calls", struct saved_calls, saved_calls_members);

static const struct member saved_frame_members[] = {
	MEMBER_TEXT(struct saved_frame, symbol),
	MEMBER_TEXT(struct saved_frame, object),
	MEMBER(struct saved_frame, offset),
	MEMBER(struct saved_frame, kernel),
};

const struct layout saved_frame_layout =
	LAYOUT("profile_frames", struct saved_frame, saved_frame_members);

bool all_recorded(const struct container *container, const struct layout *layout)
{
	for_each_stream(stream, container, layout->name)
		for (size_t i = 0; i < layout->nr_members; i++)
			if (!stream_field(stream, layout->members[i].name).count)
				return false;
	return true;
}
