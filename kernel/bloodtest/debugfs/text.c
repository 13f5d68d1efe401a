// SPDX-License-Identifier: GPL-2.0
/* Layouts and names as text. */
#include <linux/mm.h>
#include <linux/seq_file.h>

#include "debugfs.h"

/**
 * bloodtest_show_layout - describe a record as the bin_format files do
 * @m: where to write
 * @layout: of the record
 */
void bloodtest_show_layout(struct seq_file *m, const struct bloodtest_layout *layout)
{
	seq_printf(m, "%s-endian\npage_size:%lu\nsize:%u\n",
		   IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? "big" : "little", PAGE_SIZE, layout->size);

	for (unsigned int i = 0; i < layout->nr_fields; i++) {
		const struct bloodtest_field *field = &layout->fields[i];
		/* The format is older than -funsigned-char. */
		bool sign = field->kind == BLOODTEST_SIGNED || field->kind == BLOODTEST_CHARS;

		seq_printf(m, "%s format:%s %s offset:%u size:%u\n", field->name, field->type,
			   sign ? "signed" : "unsigned", field->offset, field->size);
	}
}

/**
 * bloodtest_show_name - write a name so that it cannot forge a line or a column
 * @m: where to write
 * @name: any bytes, up to a NUL
 * @size: the most to take from @name
 *
 * seq_escape_str() will not do: it knows no set of just these bytes, and ctype
 * takes parts of UTF-8 characters for controls.
 */
void bloodtest_show_name(struct seq_file *m, const char *name, size_t size)
{
	for (size_t i = 0; i < size && name[i]; i++) {
		u8 byte = name[i];

		if (byte < ' ' || byte == 0x7f || byte == '\\')
			seq_printf(m, "\\x%02x", byte);
		else
			seq_putc(m, byte);
	}
}
