/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as people read them, and as they type them. */
#ifndef BLOODTEST_UNITS_H
#define BLOODTEST_UNITS_H

#include "lib/util.h"

/* Returned by value, for use within one statement: printf("%s", show_bytes(n).s) */
struct shown {
	char s[32];
};

/* Each gives "-" for NOT_MEASURED or NAN. */
struct shown show_bytes(u64 bytes);		/* "0", "312 K", "1.2 M"; powers of 1024 */
struct shown show_count(u64 count);		/* "9999", "12.3k", "4.5M" */
struct shown show_duration(u64 ns);		/* "850 us", "3 ms", "1.5 s", "12 min" */
struct shown show_percent(double percent);	/* "0%", "<0.1%", "0.4%", "278%" */

/* The bytes in "512", "1.5G", "20 MB" or "64kiB", by powers of 1024. NAN for anything else. */
double read_size(const char *text);

/* These fail() with a message that begins with @option, such as "--every". */
int parse_duration(const char *option, const char *text, u64 least, u64 most, u64 *ns);
int parse_number(const char *option, const char *text, u64 least, u64 most, u64 *number);

#endif
