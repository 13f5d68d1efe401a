// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/units.h"

#define MINUTE	(60 * NSEC_PER_SEC)
#define HOUR	(60 * MINUTE)
#define DAY	(24 * HOUR)

static const struct shown not_measured = { "-" };

static __printf(1, 2) struct shown show(const char *format, ...)
{
	struct shown shown;
	va_list args;

	va_start(args, format);
	vsnprintf(shown.s, sizeof(shown.s), format, args);
	va_end(args);
	return shown;
}

/* With one decimal below @fine. Integers cost a fraction of what "%f" does. */
static struct shown show_scaled(double value, unsigned int fine, const char *unit)
{
	u64 tenths;

	if (value > 1e15)
		return show("%.1e%s", value, unit);
	tenths = value * 10 + 0.5;
	if (tenths < fine * 10)
		return show("%llu.%llu%s", tenths / 10, tenths % 10, unit);
	return show("%llu%s", (u64)(value + 0.5), unit);
}

struct shown show_bytes(u64 bytes)
{
	static const char *const units[] = { " B", " K", " M", " G", " T", " P", " E" };
	double value = bytes;
	size_t unit = 0;

	if (!measured(bytes))
		return not_measured;
	if (!bytes)
		return show("0");
	for (; value >= 999.5; unit++)
		value /= 1024;
	return show_scaled(value, unit ? 10 : 0, units[unit]);
}

struct shown show_count(u64 count)
{
	static const char *const units[] = { "", "k", "M", "G", "T", "P", "E" };
	double value = count;
	size_t unit = 0;

	if (!measured(count))
		return not_measured;
	if (count < 10000)
		return show("%llu", count);
	for (; value >= 999.5; unit++)
		value /= 1000;
	return show_scaled(value, 100, units[unit]);
}

struct shown show_duration(u64 ns)
{
	static const struct {
		u64 size;
		double below;
		const char *name;
	} units[] = {
		{ 1, 999.5, " ns" },
		{ NSEC_PER_USEC, 999.5, " us" },
		{ NSEC_PER_MSEC, 999.5, " ms" },
		{ NSEC_PER_SEC, 119.5, " s" },
		{ MINUTE, 119.5, " min" },
		{ HOUR, 47.5, " h" },
		{ DAY, INFINITY, " d" },
	};
	size_t unit = 0;
	double value;
	u64 tenths;

	if (!measured(ns))
		return not_measured;
	if (!ns)
		return show("0 s");
	while ((value = (double)ns / units[unit].size) >= units[unit].below)
		unit++;
	tenths = value * 10 + 0.5;
	return show_scaled(value, tenths % 10 ? 10 : 0, units[unit].name);
}

struct shown show_percent(double percent)
{
	if (!isfinite(percent))
		return not_measured;
	if (percent < 0)
		return show("-%.30s", show_scaled(-percent, 10, "%").s);
	if (percent >= 9999.5 && percent < 1e18)
		return show("%.30s%%", show_count(percent + 0.5).s);
	if (percent < 0.05)
		return show(percent ? "<0.1%%" : "0%%");
	return show_scaled(percent, 10, "%");
}

static const struct {
	u64 size;
	const char *names[5];
} duration_units[] = {
	{ NSEC_PER_USEC, { "us", "usec", "usecs", "microsecond", "microseconds" } },
	{ NSEC_PER_MSEC, { "ms", "msec", "msecs", "millisecond", "milliseconds" } },
	{ NSEC_PER_SEC, { "s", "sec", "secs", "second", "seconds" } },
	{ MINUTE, { "m", "min", "mins", "minute", "minutes" } },
	{ HOUR, { "h", "hr", "hrs", "hour", "hours" } },
	{ DAY, { "d", "day", "days" } },
};

/* Returns its size, or 0. */
static u64 read_unit(const char **text)
{
	const char *word = *text;
	size_t length;

	while (isalpha((u8)**text))
		++*text;
	length = *text - word;
	for (size_t i = 0; i < ARRAY_SIZE(duration_units); i++) {
		for (size_t n = 0; n < ARRAY_SIZE(duration_units[i].names); n++) {
			const char *name = duration_units[i].names[n];

			if (name && strlen(name) == length && !strncasecmp(word, name, length))
				return duration_units[i].size;
		}
	}
	return 0;
}

/* Not strtod(), which would also take "nan", "0x10" and "1e3". NAN if there is no number. */
static double read_decimal(const char **text)
{
	double value = 0, scale = 1;
	bool digits = false;

	for (; isdigit((u8)**text); ++*text, digits = true)
		value = value * 10 + (**text - '0');
	if (**text == '.') {
		for (++*text; isdigit((u8)**text); ++*text, digits = true) {
			scale /= 10;
			value += (**text - '0') * scale;
		}
	}
	return digits ? value : NAN;
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* "1.5", "500 ms", or units that get smaller: "1m30s". NAN for anything else. */
static double read_duration(const char *text)
{
	u64 previous = NOT_MEASURED;
	double sum = 0;

	text = skip_blanks(text);
	do {
		double value = read_decimal(&text);
		u64 unit;

		text = skip_blanks(text);
		if (!*text && !measured(previous))
			return value * NSEC_PER_SEC;
		unit = read_unit(&text);
		if (!unit || unit >= previous)
			return NAN;
		sum += value * unit;
		previous = unit;
		text = skip_blanks(text);
	} while (*text);
	return sum;
}

double read_size(const char *text)
{
	static const char prefixes[] = "KMGT";
	const char *prefix;
	double value;

	text = skip_blanks(text);
	value = read_decimal(&text);
	text = skip_blanks(text);
	prefix = *text ? strchr(prefixes, toupper((u8)*text)) : NULL;
	if (prefix) {
		value *= 1ULL << 10 * (prefix - prefixes + 1);
		text += text[1] == 'i' ? 2 : 1;
	}
	text += toupper((u8)*text) == 'B';
	return *skip_blanks(text) ? NAN : value;
}

static struct shown show_limit(u64 ns)
{
	if (ns && ns % HOUR == 0)
		return show("%llu h", ns / HOUR);
	return show_duration(ns);
}

int parse_duration(const char *option, const char *text, u64 least, u64 most, u64 *ns)
{
	double value = read_duration(text) + 0.5;

	if (isnan(value))
		return fail("%s: \"%s\" is not a duration; write it like 500ms, 2s, 1.5 or 1m30s",
			    option, text);
	if (value >= 1e19 || (u64)value < least || (u64)value > most)
		return fail("%s: \"%s\" is too %s; it can be from %s to %s%s", option, text,
			    value < least ? "short" : "long", show_limit(least).s,
			    show_limit(most).s,
			    text[strspn(text, "0123456789. ")] ?
			    "" : " (a bare number is seconds)");
	*ns = value;
	return 0;
}

int parse_number(const char *option, const char *text, u64 least, u64 most, u64 *number)
{
	const char *digit = skip_blanks(text);
	bool good = isdigit((u8)*digit);
	u64 value = 0;

	for (; good && isdigit((u8)*digit); digit++)
		good = !__builtin_mul_overflow(value, 10, &value) &&
		       !__builtin_add_overflow(value, *digit - '0', &value);
	if (!good || *skip_blanks(digit) || value < least || value > most)
		return fail("%s: \"%s\" is not a whole number from %llu to %llu", option, text,
			    least, most);
	*number = value;
	return 0;
}
