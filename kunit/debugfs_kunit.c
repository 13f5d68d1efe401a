// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>
#include <linux/mm.h>
#include <linux/seq_file.h>

#include "../debugfs/debugfs.h"
#include "../debugfs/perf.h"
#include "../debugfs/task.h"

#define ORDER	(IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? "big-endian" : "little-endian")
#define TEXT_SIZE	1024

/* The buffer is one longer than the seq_file knows, so it is always a string. */
static int debugfs_init(struct kunit *test)
{
	struct seq_file *m = kunit_kzalloc(test, sizeof(*m) + TEXT_SIZE + 1, GFP_KERNEL);

	if (!m)
		return -ENOMEM;

	m->buf = (char *)(m + 1);
	m->size = TEXT_SIZE;
	test->priv = m;
	return 0;
}

static void expect_layout(struct kunit *test, const struct bloodtest_layout *layout,
			  const char *size_and_fields)
{
	char *expected = kunit_kzalloc(test, TEXT_SIZE, GFP_KERNEL);
	struct seq_file *m = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, expected);
	snprintf(expected, TEXT_SIZE, "%s\npage_size:%lu\n%s", ORDER, PAGE_SIZE, size_and_fields);
	bloodtest_show_layout(m, layout);
	KUNIT_EXPECT_STREQ(test, m->buf, expected);
}

#define TASK_FIELDS						\
	"status format:u8 unsigned offset:0 size:1\n"		\
	"pid format:pid_t signed offset:4 size:4\n"		\
	"comm format:char[] signed offset:8 size:16\n"		\
	"utime format:u64 unsigned offset:24 size:8\n"		\
	"stime format:u64 unsigned offset:32 size:8\n"

static void the_task_layout_is_the_rfcs(struct kunit *test)
{
	expect_layout(test, &bloodtest_task_layout, !IS_ENABLED(CONFIG_TASK_IO_ACCOUNTING) ?
		      "size:40\n" TASK_FIELDS :
		      "size:64\n" TASK_FIELDS
		      "read_bytes format:u64 unsigned offset:40 size:8\n"
		      "write_bytes format:u64 unsigned offset:48 size:8\n"
		      "cancelled_write_bytes format:u64 unsigned offset:56 size:8\n");
}

static void the_perf_layout_is_the_rfcs(struct kunit *test)
{
	if (!IS_ENABLED(CONFIG_BLOODTEST_PROFILE)) {
		kunit_mark_skipped(test, "needs CONFIG_BLOODTEST_PROFILE");
		return;
	}
	expect_layout(test, &bloodtest_perf_layout,
		      "size:32\n"
		      "pc format:u64 unsigned offset:0 size:8\n"
		      "is_user format:u8 unsigned offset:8 size:1\n"
		      "oom_score_adj format:s16 signed offset:10 size:2\n"
		      "comm format:char[] signed offset:12 size:16\n");
}

/* Read a member as user space would: by its name, offset and size. */
static u64 read_field(struct kunit *test, const struct bloodtest_layout *layout,
		      const void *record, const char *name)
{
	for (unsigned int i = 0; i < layout->nr_fields; i++) {
		const struct bloodtest_field *field = &layout->fields[i];
		const void *member = record + field->offset;

		if (!strcmp(field->name, name))
			return field->size == 8 ? *(u64 *)member :
			       field->size == 4 ? *(u32 *)member : *(u8 *)member;
	}
	KUNIT_FAIL(test, "no field %s", name);
	return 0;
}

static void offsets_lead_to_the_real_members(struct kunit *test)
{
	const struct bloodtest_task_record record = {
		.status = 8, .pid = 71, .utime = 1ULL << 40, .stime = 5,
	};

	KUNIT_EXPECT_EQ(test, read_field(test, &bloodtest_task_layout, &record, "status"), 8);
	KUNIT_EXPECT_EQ(test, read_field(test, &bloodtest_task_layout, &record, "pid"), 71);
	KUNIT_EXPECT_EQ(test, read_field(test, &bloodtest_task_layout, &record, "utime"),
			1ULL << 40);
	KUNIT_EXPECT_EQ(test, read_field(test, &bloodtest_task_layout, &record, "stime"), 5);
}

#define TASK_TEXT "comm:s\\x0ah pid:71\nstatus:PROCESS_PULLOUT\nutime:4000000 stime:1000000\n"

static void a_task_reads_as_in_the_rfc(struct kunit *test)
{
	const struct bloodtest_task_record record = {
		.status = BLOODTEST_PROCESS_PULLOUT, .pid = 71, .comm = "s\nh",
		.utime = 4000000, .stime = 1000000,
	};
	struct seq_file *m = test->priv;

	bloodtest_task_recorder.show(m, NULL, &record);
	KUNIT_EXPECT_STREQ(test, m->buf, !IS_ENABLED(CONFIG_TASK_IO_ACCOUNTING) ? TASK_TEXT "\n" :
			   TASK_TEXT "read_bytes:0 write_bytes:0 cancelled_write_bytes:0\n\n");
}

static const struct name_case {
	const char *what;
	char name[8];
	const char *text;
} name_cases[] = {
	{ "empty", "", "" },
	{ "plain", "a) R (b", "a) R (b" },
	{ "newline and tab", "a\n\tb", "a\\x0a\\x09b" },
	{ "escape and delete", "\033[2J\177", "\\x1b[2J\\x7f" },
	{ "backslash", "\\x0a", "\\x5cx0a" },
	{ "UTF-8", "\303\251\342\202\254", "\303\251\342\202\254" },
	{ "bytes after the NUL", "a\0b", "a" },
	{ "no NUL", { '1', '2', '3', '4', '5', '6', '7', '8' }, "12345678" },
};

KUNIT_ARRAY_PARAM_DESC(name, name_cases, what);

static void a_name_stays_on_its_line(struct kunit *test)
{
	const struct name_case *name = test->param_value;
	struct seq_file *m = test->priv;

	bloodtest_show_name(m, name->name, sizeof(name->name));
	KUNIT_EXPECT_STREQ(test, m->buf, name->text);
}

static struct kunit_case debugfs_cases[] = {
	KUNIT_CASE(the_task_layout_is_the_rfcs),
	KUNIT_CASE(the_perf_layout_is_the_rfcs),
	KUNIT_CASE(offsets_lead_to_the_real_members),
	KUNIT_CASE(a_task_reads_as_in_the_rfc),
	KUNIT_CASE_PARAM(a_name_stays_on_its_line, name_gen_params),
	{}
};

static struct kunit_suite debugfs_suite = {
	.name = "bloodtest_debugfs",
	.init = debugfs_init,
	.test_cases = debugfs_cases,
};

kunit_test_suite(debugfs_suite);
