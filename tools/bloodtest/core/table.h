/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tables that the linker gathers, so that a new verb, option, format, part or
 * section costs one new file and no edit to another.
 */
#ifndef BLOODTEST_TABLE_H
#define BLOODTEST_TABLE_H

#include "core/util.h"

/* Declares a table of "struct type", whose first member must be "int order". */
#define DECLARE_TABLE(type)							\
	extern const struct type *__start_bloodtest_##type[] __attribute__((__weak__)),	\
				 *__stop_bloodtest_##type[] __attribute__((__weak__))

#define TABLE_ENTRY(type, name)							\
	static const struct type *name##_entry					\
	__attribute__((__used__, __section__("bloodtest_" #type))) = &(name)

#define table_size(type)	((size_t)(__stop_bloodtest_##type - __start_bloodtest_##type))

/* Declares @item, and points it at each entry by rising order. */
#define for_each_entry(type, item)						\
	for (const struct type **_at = table_sorted(__start_bloodtest_##type,	\
						    table_size(type)), *item;	\
	     _at != __stop_bloodtest_##type && (item = *_at); _at++)

void *table_sorted(void *table, size_t count);

#endif
