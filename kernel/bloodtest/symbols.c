// SPDX-License-Identifier: GPL-2.0
/*
 * Names for the kernel addresses in a result, looked up once each.
 *
 * The reader then needs neither kallsyms nor the addresses themselves. Modules
 * and BPF programs come and go, and the next one tends to get the same memory;
 * an address gets a name only if its code was already there when it was seen.
 */
#include <linux/filter.h>
#include <linux/hashtable.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/modules_update.h>
#include <asm/sections.h>

#include "strings.h"
#include "symbols.h"

struct symbol_record {
	aligned_u64 address;
	u32 offset;
	u32 name;
	u32 module;
};

static const struct bloodtest_field symbol_fields[] = {
	BLOODTEST_FIELD(struct symbol_record, u64, address),
	BLOODTEST_FIELD_AS(struct symbol_record, u32, offset, "offset", "bytes"),
	BLOODTEST_FIELD_TEXT(struct symbol_record, name),
	BLOODTEST_FIELD_TEXT(struct symbol_record, module),
};

static const struct bloodtest_layout symbol_layout =
	BLOODTEST_LAYOUT("symbols", struct symbol_record, symbol_fields);

/**
 * struct lookup - what was found at an address
 * @node:	in symbols_state.table
 * @address:	the key
 * @version:	modules_update_version() after the lookup
 * @bpf_ns:	if it is BPF code, since when
 * @named:	the record with its name
 * @unnamed:	the record without, made when first needed
 */
struct lookup {
	struct hlist_node node;
	unsigned long address;
	unsigned long version;
	u64 bpf_ns;
	u32 named;
	u32 unnamed;
};

/* Used only while the checkup is finalized, by the task that does that. */
struct symbols_state {
	struct bloodtest_pages *records;
	struct bloodtest_pages lookups;
	DECLARE_HASHTABLE(table, 10);
	char name[KSYM_NAME_LEN];
	char module[MODULE_NAME_LEN];
};

static u32 add_record(struct bloodtest_checkup *checkup, struct symbols_state *state,
		      unsigned long address, unsigned long offset, const char *name)
{
	struct symbol_record *record = bloodtest_pages_add(state->records, BLOODTEST_GFP);

	if (!record)
		return BLOODTEST_NO_SYMBOL;

	if (checkup->flags & BLOODTEST_HAS_ADDRESSES)
		record->address = address;
	if (name) {
		record->offset = offset;
		record->name = bloodtest_add_string(checkup, name, BLOODTEST_GFP);
		record->module = bloodtest_add_string(checkup, state->module, BLOODTEST_GFP);
	}
	return state->records->count - 1;
}

static void look_up(struct bloodtest_checkup *checkup, struct symbols_state *state,
		    struct lookup *lookup)
{
	unsigned long address = lookup->address, offset = 0, size;
	char *module = NULL;
	const char *name;

	/* The module's name is in the module. */
	scoped_guard(rcu) {
		lookup->bpf_ns = bpf_text_add_time(address);
		name = kallsyms_lookup(address, &size, &offset, &module, state->name);
		strscpy(state->module, lookup->bpf_ns ? "bpf" : module ?: "");
	}
	lookup->version = modules_update_version();
	if (lookup->bpf_ns != bpf_text_add_time(address))
		name = NULL;

	lookup->named = add_record(checkup, state, address, offset, name);
	lookup->unnamed = name ? BLOODTEST_NO_SYMBOL : lookup->named;
}

/**
 * bloodtest_caller_address - the address by which to name a frame that is not the first
 * @address: of the frame
 * @callee: of the frame before it, further in
 *
 * A return address can lie just past the end of its function. But the frame that
 * follows the entry code is where an interrupt or a fault struck, which can be
 * a function's first byte.
 *
 * Return: an address within the frame's function.
 */
unsigned long bloodtest_caller_address(unsigned long address, unsigned long callee)
{
	if ((IS_ENABLED(CONFIG_X86) || IS_ENABLED(CONFIG_ARM64)) &&
	    memory_contains(__entry_text_start, __entry_text_end, (void *)callee, 1))
		return address;
	return address - 1;
}

/**
 * bloodtest_symbol - name a kernel frame
 * @checkup: that is being finalized
 * @address: in the code; see bloodtest_caller_address()
 * @seen_ns: when it was seen
 * @modules_version: modules_update_version() at that time
 *
 * Return: an index into the stream of symbols, or BLOODTEST_NO_SYMBOL.
 */
u32 bloodtest_symbol(struct bloodtest_checkup *checkup, unsigned long address, u64 seen_ns,
		     unsigned long modules_version)
{
	struct symbols_state *state = bloodtest_state(checkup, symbols);
	struct lookup *lookup;

	hash_for_each_possible(state->table, lookup, node, address)
		if (lookup->address == address)
			break;

	if (!lookup) {
		lookup = bloodtest_pages_add(&state->lookups, BLOODTEST_GFP);
		if (!lookup) {
			bloodtest_pages_drop(state->records);
			return BLOODTEST_NO_SYMBOL;
		}
		lookup->address = address;
		hash_add(state->table, &lookup->node, address);
		look_up(checkup, state, lookup);
	}

	if (core_kernel_text(address) ||
	    (lookup->bpf_ns ? lookup->bpf_ns <= seen_ns : lookup->version == modules_version))
		return lookup->named;

	if (lookup->unnamed == BLOODTEST_NO_SYMBOL)
		lookup->unnamed = add_record(checkup, state, address, 0, NULL);
	return lookup->unnamed;
}

static int symbols_prepare(struct bloodtest_checkup *checkup, void *data,
			   const struct bloodtest_config *config)
{
	struct symbols_state *state = data;

	if (config->addresses)
		checkup->flags |= BLOODTEST_HAS_ADDRESSES;

	state->records = bloodtest_add_stream(checkup, &symbol_layout, BLOODTEST_SHARE_ANY, false);
	if (IS_ERR(state->records))
		return PTR_ERR(state->records);

	bloodtest_init_scratch(checkup, &state->lookups, sizeof(struct lookup),
			       BLOODTEST_SHARE_SYMBOLS);
	return 0;
}

static void symbols_release(void *data)
{
	struct symbols_state *state = data;

	bloodtest_pages_free(&state->lookups);
}

const struct bloodtest_collector bloodtest_symbols_collector = {
	.needs		= BLOODTEST_COLLECT(strings),
	.size		= sizeof(struct symbols_state),
	.prepare	= symbols_prepare,
	.release	= symbols_release,
};
