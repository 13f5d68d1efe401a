// SPDX-License-Identifier: GPL-2.0
#include "lib/text.h"
#include "output/profile/export.h"

int export_begin(const struct profile *profile, const char *format)
{
	const char *caveats[PROFILE_MAX_CAVEATS];
	struct arena arena = {};

	if (profile->missing)
		return fail("--format %s needs a profile, and this checkup has none: %s", format,
			    profile->missing);
	for (size_t i = 0, count = profile_caveats(profile, &arena, caveats); i < count; i++)
		notice("%s", caveats[i]);
	arena_free(&arena);
	return 0;
}

static bool is_control(u32 character)
{
	return character < ' ' || (character >= 0x7f && character < 0xa0);
}

const char *export_name(struct buffer *buffer, const char *name, const char *special)
{
	buffer->size = 0;
	while (*name) {
		u32 character;
		int length = utf8_decode(name, &character);

		if (!length || is_control(character) || *name == '\\' || strchr(special, *name)) {
			buffer->size += sprintf(buffer_reserve(buffer, 5), "\\x%02x", (u8)*name++);
			continue;
		}
		buffer_add(buffer, name, length);
		name += length;
	}
	buffer_add(buffer, "", 1);
	return buffer->data;
}
