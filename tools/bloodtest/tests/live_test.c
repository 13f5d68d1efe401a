// SPDX-License-Identifier: GPL-2.0
/* Real checkups of the machine that this runs on. An argument is the --source. */
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/capture.h"
#include "output/format.h"
#include "tests/fake.h"

static struct buffer render(const struct format *format, const struct checkup *checkup)
{
	struct buffer report = {};
	FILE *out = open_memstream(&report.data, &report.size);

	if (format->render(out, fake_report(checkup)))
		fputs(last_failure(), out);
	fclose(out);
	return report;
}

static void a_saved_checkup_reads_as_the_live_one_did(void **state)
{
	FILE *file = tmpfile();
	struct checkup *live, *saved;
	char path[32];

	settings.request.duration_ns = MS(500);
	/* It gives a profile something to find. */
	if (!fork()) {
		for (u64 end = now_ns() + MS(500); now_ns() < end;)
			;
		_exit(0);
	}
	live = capture_checkup(&settings.request);
	assert_non_null(live);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(file));
	assert_int_equal(checkup_write(file, live), 0);
	fflush(file);
	saved = checkup_load(container_read(path), NULL);
	assert_non_null(saved);
	assert_contains(fake_render(saved, "text"), "\nWHO ");

	for (const struct format *format = formats; format->name; format++) {
		struct buffer then = render(format, live), now = render(format, saved);

		assert_string_equal(then.data, now.data);
		assert_int_equal(then.size, now.size);
		assert_memory_equal(then.data, now.data, now.size);
		buffer_free(&then);
		buffer_free(&now);
	}
	checkup_free(live);
	checkup_free(saved);
	fclose(file);
}

static size_t take_checkups(int count, int *descriptors)
{
	struct mallinfo2 heap;

	settings.request.duration_ns = MIN_WINDOW_NS;
	while (count--) {
		struct checkup *checkup = capture_checkup(&settings.request);

		assert_non_null(checkup);
		checkup_free(checkup);
	}
	for (int fd = 0; fd < 256; fd++)
		*descriptors += fcntl(fd, F_GETFD) >= 0;
	heap = mallinfo2();
	return heap.uordblks + heap.hblkhd;
}

static void checkups_leave_nothing_behind(void **state)
{
	int before = 0, after = 0;
	size_t heap = take_checkups(3, &before);

	/* What malloc() keeps at hand counts as in use, but is less than one arena's block each. */
	assert_in_range(take_checkups(10, &after), 0, heap + (128 << 10));
	assert_int_equal(after, before);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		fake_quiet_test(a_saved_checkup_reads_as_the_live_one_did),
		cmocka_unit_test(checkups_leave_nothing_behind),
	};

	if (cli_set("source", argc > 1 ? argv[1] : "proc"))
		return STATUS_USAGE;
	return cmocka_run_group_tests_name("live", tests, NULL, NULL);
}
