// SPDX-License-Identifier: GPL-2.0
/* Escaping, widths and units, in text and JSON; and the numbers that users type. */
#include <math.h>

#include "lib/json.h"
#include "lib/text.h"
#include "tests/fake.h"

static char printed[1024];
static struct text text;

static struct text *begin(bool utf8)
{
	*printed = '\0';
	text = (struct text){ .out = fmemopen(printed, sizeof(printed), "w"), .utf8 = utf8 };
	return &text;
}

static const char *end(void)
{
	fclose(text.out);
	return printed;
}

static void no_name_can_drive_a_terminal(void **state)
{
	static const char *const cases[][2] = {
		{ "a\nb\t\033[2J\\\177", "a\\nb\\t\\x1b[2J\\\\\\x7f" },
		{ "caf\xc3\xa9", "caf\xc3\xa9" },
		{ "cut\xe2\x82", "cut\\xe2\\x82" },
		{ "\xc2\x9b", "\\xc2\\x9b" },			/* CSI */
		{ "\xc0\xaf", "\\xc0\\xaf" },			/* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },		/* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" },	/* past the last */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		text_printf(begin(true), "%s", cases[i][0]);
		assert_string_equal(end(), cases[i][1]);
	}
	text_printf(begin(false), "caf\xc3\xa9");
	assert_string_equal(end(), "caf\\xc3\\xa9");
}

static void cells_keep_their_width(void **state)
{
	text_left(begin(true), 5, "abcde");
	text_left(&text, 5, "abcdef");
	text_left(&text, 4, "\u4e2d\u6587\u5b57");
	text_tail(&text, 5, "/a/b/cde");
	text_right(&text, 3, "7");
	text_left(&text, 4, "a\033");
	assert_int_equal(text.column, 26);
	text_newline(&text);
	assert_string_equal(end(), "abcdeabcd~\u4e2d~ ~/cde  7a~\n");
}

static void long_lines_wrap_and_lose_nothing(void **state)
{
	text_wrap(begin(true), 2, "%075d four five %0100d", 0, 1);
	assert_int_equal(text.column, 24);
	assert_contains(end(), "0 four\n  five\n  00");
	assert_int_equal(strcspn(printed, "\n"), TEXT_WIDTH);
}

static void units_round_without_growing(void **state)
{
	assert_string_equal(show_bytes(999).s, "999 B");
	assert_string_equal(show_bytes(1023).s, "1.0 K");
	assert_string_equal(show_bytes(312 << 10).s, "312 K");
	assert_string_equal(show_bytes((10 << 20) - 1).s, "10 M");
	assert_string_equal(show_bytes(NOT_MEASURED - 1).s, "16 E");
	assert_string_equal(show_bytes(NOT_MEASURED).s, "-");
	assert_string_equal(show_count(9999).s, "9999");
	assert_string_equal(show_count(999999).s, "1.0M");
	assert_string_equal(show_duration(999999).s, "1 ms");
	assert_string_equal(show_duration(MS(1500)).s, "1.5 s");
	assert_string_equal(show_percent(0).s, "0%");
	assert_string_equal(show_percent(0.01).s, "<0.1%");
	assert_string_equal(show_percent(277.6).s, "278%");
	assert_string_equal(show_percent(1234567).s, "1.2M%");
	assert_string_equal(show_percent(NAN).s, "-");
}

static void json_is_utf8_and_null_is_not_zero(void **state)
{
	struct json json = { .out = begin(true)->out };

	json_object(&json, NULL);
	json_array(&json, "a");
	json_array(&json, NULL);
	json_string(&json, NULL, "\"\\\n</\xff\xc3\xa9");
	json_u64(&json, NULL, NOT_MEASURED);
	json_double(&json, NULL, INFINITY);
	json_s64(&json, NULL, -1);
	json_end(&json);
	json_end(&json);
	json_object(&json, "b");
	json_end(&json);
	json_end(&json);
	assert_string_equal(end(), "{\n  \"a\": [\n"
			    "    [\"\\\"\\\\\\u000a\\u003c/\\ufffd\xc3\xa9\", null, null, -1]\n"
			    "  ],\n  \"b\": {}\n}\n");
}

static void durations_are_read_as_meant(void **state)
{
	static const struct {
		const char *text;
		u64 ms;
	} good[] = {
		{ "500ms", 500 }, { "2s", 2000 }, { "1.5", 1500 }, { "1m", 60000 }, { ".01", 10 },
		{ " 2 S ", 2000 }, { "1m30s", 90000 }, { "1 min 5 seconds", 65000 }, { "3.", 3000 },
		{ "1h", 3600000 }, { "0.5h", 1800000 }, { "10000us", 10 },
	};
	u64 ns;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_int_equal(parse_duration("-d", good[i].text, MS(10), MS(3600000), &ns), 0);
		assert_int_equal(ns, MS(good[i].ms));
	}
}

static void senseless_numbers_are_explained(void **state)
{
	static const char *const bad[] = {
		"", " ", "s", ".", "-1", "+1", "1e3", "0x10", "nan", "inf", "1,5", "1.2.3", "1m30",
		"1s1m", "1s1s", "1 2", "2x", "1:30",
	};
	static const char *const out_of_range[][2] = {
		{ "0", "too short" }, { "9.99ms", "from 10 ms to 1 h" }, { "1h1s", "too long" },
		{ "5000", "bare number is seconds" }, { "99999999999999999999999d", "too long" },
	};
	u64 value;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_int_equal(parse_duration("-d", bad[i], 0, MS(3600000), &value), -1);
		assert_contains(last_failure(), "is not a duration; write it like");
		assert_int_equal(parse_number("-p", bad[i], 0, 9999, &value), -1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(out_of_range); i++) {
		assert_true(parse_duration("-d", out_of_range[i][0], MS(10), MS(3600000), &value));
		assert_contains(last_failure(), out_of_range[i][1]);
	}
	assert_int_equal(parse_number("-p", "18446744073709551617", 0, 9, &value), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_name_can_drive_a_terminal),
		cmocka_unit_test(cells_keep_their_width),
		cmocka_unit_test(long_lines_wrap_and_lose_nothing),
		cmocka_unit_test(units_round_without_growing),
		cmocka_unit_test(json_is_utf8_and_null_is_not_zero),
		cmocka_unit_test(durations_are_read_as_meant),
		fake_quiet_test(senseless_numbers_are_explained),
	};

	return cmocka_run_group_tests_name("text", tests, NULL, NULL);
}
