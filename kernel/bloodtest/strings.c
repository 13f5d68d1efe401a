// SPDX-License-Identifier: GPL-2.0
/* Text of any length, such as paths, for records of a fixed size to point at. */
#include <linux/limits.h>

#include "strings.h"

struct string_byte {
	u8 byte;
};

static const struct bloodtest_field string_fields[] = {
	BLOODTEST_FIELD(struct string_byte, u8, byte),
};

static const struct bloodtest_layout string_layout =
	BLOODTEST_LAYOUT("strings", struct string_byte, string_fields);

struct strings_state {
	struct bloodtest_pages *bytes;
};

static struct strings_state *strings_of(struct bloodtest_checkup *checkup)
{
	return bloodtest_state(checkup, strings);
}

/**
 * bloodtest_add_string - store a string in the result
 * @checkup: whose result
 * @string: shorter than a page, or NULL
 * @gfp: for growing
 *
 * Return: the value for a BLOODTEST_TEXT field; 0 for none, and for a drop.
 */
u32 bloodtest_add_string(struct bloodtest_checkup *checkup, const char *string, gfp_t gfp)
{
	struct bloodtest_pages *bytes = strings_of(checkup)->bytes;
	char *copy = bloodtest_pages_add_string(bytes, string, gfp);

	return copy ? bytes->count - strlen(copy) - 1 : 0;
}

/* PATH_MAX bytes to kfree() soon, without waiting; or NULL with a lost string counted. */
char *bloodtest_alloc_path(struct bloodtest_checkup *checkup)
{
	char *path = kmalloc(PATH_MAX, BLOODTEST_GFP_NOWAIT & ~__GFP_ACCOUNT);

	if (!path)
		bloodtest_pages_no_room(strings_of(checkup)->bytes);
	return path;
}

/* Make room now, where we may sleep, for strings that are added where we may not. */
void bloodtest_reserve_strings(struct bloodtest_checkup *checkup)
{
	bloodtest_pages_reserve(strings_of(checkup)->bytes, PAGE_SIZE / 2, BLOODTEST_GFP);
}

static int strings_prepare(struct bloodtest_checkup *checkup, void *data,
			   const struct bloodtest_config *config)
{
	struct strings_state *state = data;

	state->bytes = bloodtest_add_stream(checkup, &string_layout, BLOODTEST_SHARE_STRINGS, true);
	if (IS_ERR(state->bytes))
		return PTR_ERR(state->bytes);

	/* Offset 0 is the empty string. */
	return bloodtest_pages_append(state->bytes) ? 0 : -ENOMEM;
}

const struct bloodtest_collector bloodtest_strings_collector = {
	.size		= sizeof(struct strings_state),
	.prepare	= strings_prepare,
};
