// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "lib/deadline.h"
#include "tests/fake.h"

static size_t sizes[8];

/* The context has a letter for each item. */
static void work(void *context, size_t item, struct buffer *answer)
{
	switch (((const char *)context)[item]) {
	case 'h':
		pause();
		break;
	case 'k':
		raise(SIGKILL);
		break;
	case 'b':
		memset(buffer_reserve(answer, 1 << 20), 'b', 1 << 20);
		answer->size = 1 << 20;
		break;
	case 'd':
		for (int fd = 4; fd < 200; fd++)
			buffer_add(answer, "d", fcntl(fd, F_GETFD) >= 0);
		break;
	}
}

static void done(void *context, size_t item, const void *answer, size_t size)
{
	assert_int_equal(strlen(answer), size);
	sizes[item] = size;
}

static size_t run(char *items, u64 item_ns, u64 total_ns)
{
	memset(sizes, 0xff, sizeof(sizes));
	return deadline_run(&(struct deadline_job){ "test", strlen(items), item_ns, total_ns, items,
						    work, done });
}

static void a_stall_or_a_crash_loses_only_its_item(void **state)
{
	assert_int_equal(run("bh.kb", MS(2000), MS(60000)), 2);
	assert_int_equal(sizes[0], 1 << 20);
	assert_int_equal(sizes[1], SIZE_MAX);
	assert_int_equal(sizes[2], 0);
	assert_int_equal(sizes[3], SIZE_MAX);
	assert_int_equal(sizes[4], 1 << 20);
}

static void the_total_ends_the_job(void **state)
{
	assert_int_equal(run("h..", MS(3600000), MS(50)), 3);
}

static void the_child_holds_none_of_our_descriptors(void **state)
{
	assert_int_equal(dup2(STDOUT_FILENO, 100), 100);
	assert_int_equal(run("d", MS(60000), MS(60000)), 0);
	assert_int_equal(sizes[0], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stall_or_a_crash_loses_only_its_item),
		cmocka_unit_test(the_total_ends_the_job),
		cmocka_unit_test(the_child_holds_none_of_our_descriptors),
	};

	return cmocka_run_group_tests_name("deadline", tests, NULL, NULL);
}
