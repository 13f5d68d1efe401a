// SPDX-License-Identifier: GPL-2.0
/* The reader, on files that are put together here byte by byte, as format.rst says. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/crc32.h"
#include "tests/fake.h"

#define NR_RECORDS	100
#define STREAMS_AT	256
#define FIELDS_AT	1024
#define STRINGS_AT	2048
#define RECORDS_AT	4096

struct dialect {
	bool big_endian;
	u32 growth;			/* of the header, the descriptors and each record */
	u32 block_size;
	bool unknown_stream;
	bool no_size_field;
};

struct item {
	u32 id;
	s64 delta;
	u64 size_bytes;
	const char *name;
	char tag[5];
};

static const struct member item_members[] = {
	MEMBER(struct item, id),
	MEMBER_SIGNED(struct item, delta),
	MEMBER(struct item, size_bytes),
	MEMBER_TEXT(struct item, name),
	MEMBER_CHARS(struct item, tag),
};

static const struct layout item_layout = LAYOUT("items", struct item, item_members);

static u8 file[16384];
static struct dialect dialect;

static void poke(size_t at, int size, u64 value)
{
	for (int i = 0; i < size; i++, value >>= 8)
		file[at + (dialect.big_endian ? size - 1 - i : i)] = value;
}

static void poke_field(int index, const char *name, u32 type, u32 offset, u32 size, u32 count)
{
	size_t at = FIELDS_AT + index * (56 + dialect.growth);

	strcpy((char *)file + at, name);
	poke(at + 40, 4, type);
	poke(at + 44, 4, offset);
	poke(at + 48, 4, size);
	poke(at + 52, 4, count);
}

static size_t poke_stream(int index, const char *name, u32 record_size, u64 offset, u64 count)
{
	size_t at = STREAMS_AT + index * (80 + dialect.growth);

	strcpy((char *)file + at, name);
	poke(at + 28, 4, -1);
	poke(at + 32, 4, record_size);
	poke(at + 56, 8, offset);
	poke(at + 64, 8, count);
	return at;
}

static void make_file(struct dialect wanted)
{
	u32 size = 20 + wanted.growth, per_block = wanted.block_size / size ?: NR_RECORDS;
	size_t at;

	dialect = wanted;
	memset(file, 0, sizeof(file));
	strcpy((char *)file, "BLOODTST");
	poke(8, 4, 0x01020304);
	poke(12, 4, 1);
	poke(16, 8, sizeof(file));
	poke(24, 4, 96 + dialect.growth);
	poke(28, 4, 80 + dialect.growth);
	poke(32, 4, 56 + dialect.growth);
	poke(36, 4, 2 + dialect.unknown_stream);
	poke(40, 8, STREAMS_AT);
	poke(48, 4, dialect.block_size);
	poke(56, 8, 1000);
	poke(64, 8, 5000);

	at = poke_stream(0, "items", size, RECORDS_AT, NR_RECORDS);
	poke(at + 36, 4, dialect.block_size);
	poke(at + 40, 4, 5);
	poke(at + 48, 8, FIELDS_AT);
	poke(at + 72, 8, 7);
	poke_stream(1, "strings", 1, STRINGS_AT, sizeof("\0odd\0even"));
	poke_stream(2, "from_the_future", 3, STRINGS_AT + 100, 9);
	memcpy(file + STRINGS_AT, "\0odd\0even", sizeof("\0odd\0even"));

	poke_field(0, dialect.no_size_field ? "other" : "size_bytes", 1, 0, 8, 1);
	poke_field(1, "name", 4, 8, 4, 1);
	poke_field(2, "id", 1, 12, 2, 1);
	poke_field(3, "delta", 2, 14, 2, 1);
	poke_field(4, "tag", 3, 16, 1, 4);
	for (u32 i = 0; i < NR_RECORDS; i++) {
		at = RECORDS_AT + i / per_block * dialect.block_size + i % per_block * size;
		memset(file + at, 0xee, size);
		poke(at, 8, 0x100000000ULL * i + 5);
		poke(at + 8, 4, i % 2 ? 1 : 5);
		poke(at + 12, 2, 1000 + i);
		poke(at + 14, 2, -(s64)i);
		memcpy(file + at + 16, "full", 4);
	}
}

static void check_items(struct container *container)
{
	const struct item *items;
	size_t count;

	assert_non_null(container);
	assert_int_equal(container->header.end_ns - container->header.start_ns, 4000);
	assert_int_equal(container_lost(container, "items"), 7);
	items = container_load(container, &item_layout, &count);
	assert_int_equal(count, NR_RECORDS);
	for (u32 i = 0; i < count; i++) {
		assert_int_equal(items[i].id, 1000 + i);
		assert_int_equal(items[i].delta, -(s64)i);
		assert_int_equal(items[i].size_bytes,
				 dialect.no_size_field ? NOT_MEASURED : 0x100000000ULL * i + 5);
		assert_string_equal(items[i].name, i % 2 ? "odd" : "even");
		assert_string_equal(items[i].tag, "full");
	}
}

static void every_dialect_gives_the_same_numbers_and_saves_again(void **state)
{
	for (int bits = 0; bits < 48; bits++) {
		static const u32 block_sizes[] = { 0, 512, 65536 };
		struct container *container;
		struct buffer saved = {};

		make_file((struct dialect){
			bits & 1, bits & 2 ? 11 : 0, block_sizes[bits >> 4], bits & 4, bits & 8,
		});
		container = container_open(file, sizeof(file), "test");
		check_items(container);
		assert_int_equal(container_serialize(container, &saved), 0);
		container_free(container);

		container = container_open(saved.data, saved.size, "test");
		check_items(container);
		container_free(container);
		buffer_free(&saved);
	}
}

static void damage_is_named(void **state)
{
	static const struct {
		size_t at;
		int size;
		u64 value;
		const char *message;
	} cases[] = {
		{ 0, 1, 'X', "not a checkup file" },
		{ 8, 4, 0x02010304, "byte order" },
		{ 12, 4, 2, "use a newer bloodtest" },
		{ 16, 8, 1ULL << 40, "too large" },
		{ 16, 8, sizeof(file) + 1, "cut short" },
		{ 28, 4, 79, "sizes in its header" },
		{ 32, 4, 0, "sizes in its header" },
		{ 36, 4, 1 << 20, "too large" },
		{ 40, 8, -8, "table of streams" },
		{ STREAMS_AT + 32, 4, 0, "size of a record" },
		{ STREAMS_AT + 36, 4, 19, "size of a record" },
		{ STREAMS_AT + 36, 4, 1U << 31, NULL },
		{ STREAMS_AT + 40, 4, 257, "too large" },
		{ STREAMS_AT + 48, 8, sizeof(file) - 8, "table of fields" },
		{ STREAMS_AT + 56, 8, sizeof(file) - 20 * NR_RECORDS, NULL },
		{ STREAMS_AT + 56, 8, sizeof(file) - 20 * NR_RECORDS + 1, "does not fit" },
		{ STREAMS_AT + 64, 8, 1ULL << 62, "does not fit" },
		{ STREAMS_AT + 80 + 64, 8, 3, "string has no end" },
		{ FIELDS_AT + 44, 4, 13, "outside its record" },
		{ FIELDS_AT + 52, 4, 1U << 29, "outside its record" },
		{ FIELDS_AT + 44, 4, 1, "fields overlap" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct container *container;

		make_file((struct dialect){});
		poke(cases[i].at, cases[i].size, cases[i].value);
		container = container_open(file, sizeof(file), "test");
		assert_int_equal(!container, !!cases[i].message);
		if (!container)
			assert_contains(last_failure(), cases[i].message);
		container_free(container);
	}
}

static void streams_cannot_share_bytes_to_look_larger(void **state)
{
	make_file((struct dialect){ .unknown_stream = true });
	poke_stream(2, "from_the_future", 1, 0, sizeof(file));
	assert_null(container_open(file, sizeof(file), "test"));
}

static struct container *read_bytes(const void *data, size_t size)
{
	int fd = memfd_create("checkup", 0);
	struct container *container;
	char path[32];

	assert_int_equal(write_all(fd, data, size), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	container = container_read(path);
	close(fd);
	return container;
}

static void any_cut_or_changed_byte_is_refused(void **state)
{
	struct container *container = fake_container();
	struct buffer saved = {};

	fake_cpu(container, 0, MS(500));
	container_put(container, &about_layout, &(struct about){ .hostname = "host" });
	assert_int_equal(container_serialize(container, &saved), 0);
	container_free(container);
	container = read_bytes(saved.data, saved.size);
	assert_non_null(container);
	container_free(container);

	for (size_t at = 0; at < saved.size; at++) {
		assert_null(read_bytes(saved.data, at));
		assert_contains(last_failure(), at ? "cut short" : "empty");
		saved.data[at] ^= 0x10;
		assert_null(read_bytes(saved.data, saved.size));
		saved.data[at] ^= 0x10;
	}
	assert_null(read_bytes(saved.data, saved.size + 1));
	assert_contains(last_failure(), "past its end");
	memset(saved.data + offsetof(struct bloodtest_header, checksum), 0, 4);
	assert_null(read_bytes(saved.data, saved.size));
	assert_contains(last_failure(), "checksum");
	buffer_free(&saved);
}

static void added_text_joins_the_kernels_and_never_moves(void **state)
{
	static char name[CONTAINER_MAX_TEXT + 100];
	const struct item *early, *items;
	struct container *container;
	struct buffer saved = {};
	size_t count;

	make_file((struct dialect){ .big_endian = true });
	container = container_open(file, sizeof(file), "test");
	container_put(container, &item_layout, &(struct item){ .name = "first" });
	early = container_load(container, &item_layout, &count);
	for (size_t i = 0; i < 200; i++) {
		memset(name, 'x', 1 + i * 41);
		container_put(container, &item_layout, &(struct item){ .id = i, .name = name });
	}
	memset(name, 'x', sizeof(name) - 1);
	container_put(container, &item_layout, &(struct item){ .name = name });
	container_put(container, &item_layout, &(struct item){});
	assert_string_equal(early[NR_RECORDS].name, "first");
	assert_int_equal(container_serialize(container, &saved), 0);
	container_free(container);

	container = container_open(saved.data, saved.size, "test");
	items = container_load(container, &item_layout, &count);
	assert_string_equal(items[1].name, "odd");
	for (size_t i = 0; i < 200; i++)
		assert_int_equal(strlen(items[NR_RECORDS + 1 + i].name), 1 + i * 41);
	assert_int_equal(strlen(items[count - 2].name), CONTAINER_MAX_TEXT);
	assert_null(items[count - 1].name);
	container_free(container);
	buffer_free(&saved);
}

static void crc_gives_the_standard_check_value(void **state)
{
	assert_int_equal(crc32_update(crc32_update(0, "1234", 4), "56789", 5), 0xcbf43926);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_dialect_gives_the_same_numbers_and_saves_again),
		fake_quiet_test(damage_is_named),
		fake_quiet_test(streams_cannot_share_bytes_to_look_larger),
		fake_quiet_test(any_cut_or_changed_byte_is_refused),
		cmocka_unit_test(added_text_joins_the_kernels_and_never_moves),
		cmocka_unit_test(crc_gives_the_standard_check_value),
	};

	return cmocka_run_group_tests_name("container", tests, NULL, NULL);
}
