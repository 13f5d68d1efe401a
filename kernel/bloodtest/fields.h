/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOODTEST_FIELDS_H
#define _BLOODTEST_FIELDS_H

#include <linux/array_size.h>
#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/types.h>

enum bloodtest_kind {
	BLOODTEST_UNSIGNED,
	BLOODTEST_SIGNED,
	BLOODTEST_CHARS,	/* an array of char, NUL-padded */
	BLOODTEST_TEXT,		/* a u32 offset into the checkup's strings */
};

/**
 * struct bloodtest_field - one member of a record, as readers are told of it
 * @name:	by which they find it
 * @type:	its C type
 * @unit:	"ns", "bytes" or ""
 * @kind:	how to read it
 * @offset:	in the record
 * @size:	of the whole member
 * @count:	of its elements
 */
struct bloodtest_field {
	const char *name;
	const char *type;
	const char *unit;
	enum bloodtest_kind kind;
	u16 offset;
	u16 size;
	u16 count;
};

/**
 * struct bloodtest_layout - a type of record; every description comes from this
 * @name:	of its stream
 * @size:	of a record
 * @nr_fields:	in @fields
 * @fields:	its members
 */
struct bloodtest_layout {
	const char *name;
	unsigned int size;
	unsigned int nr_fields;
	const struct bloodtest_field *fields;
};

#define __BLOODTEST_FIELD(record, member, _name, _type, _unit, _kind, element) {	\
	.name = _name, .type = _type, .unit = _unit, .kind = _kind,			\
	.offset = offsetof(record, member), .size = sizeof_field(record, member),	\
	.count = sizeof_field(record, member) / sizeof(element),			\
}

/* A number. It is an error if @ctype is not the type of @member. */
#define BLOODTEST_FIELD_AS(record, ctype, member, name, unit)				\
	__BLOODTEST_FIELD(record, member, name, #ctype, unit,				\
			  BUILD_BUG_ON_ZERO(!__same_type(((record *)0)->member, ctype)) +	\
			  (is_signed_type(ctype) ? BLOODTEST_SIGNED : BLOODTEST_UNSIGNED), ctype)

#define BLOODTEST_FIELD(record, ctype, member)	\
	BLOODTEST_FIELD_AS(record, ctype, member, #member, "")
#define BLOODTEST_FIELD_NS(record, member)	\
	BLOODTEST_FIELD_AS(record, u64, member, #member, "ns")
#define BLOODTEST_FIELD_BYTES(record, member)	\
	BLOODTEST_FIELD_AS(record, u64, member, #member, "bytes")
#define BLOODTEST_FIELD_ARRAY(record, ctype, member)	\
	__BLOODTEST_FIELD(record, member, #member, #ctype "[]", "", BLOODTEST_UNSIGNED, ctype)
#define BLOODTEST_FIELD_CHARS(record, member)	\
	__BLOODTEST_FIELD(record, member, #member, "char[]", "", BLOODTEST_CHARS, char)
#define BLOODTEST_FIELD_TEXT(record, member)	\
	__BLOODTEST_FIELD(record, member, #member, "u32", "", BLOODTEST_TEXT, u32)

#define BLOODTEST_LAYOUT(_name, record, _fields) {	\
	.name = _name, .size = sizeof(record),		\
	.nr_fields = ARRAY_SIZE(_fields), .fields = _fields,	\
}

#endif /* _BLOODTEST_FIELDS_H */
