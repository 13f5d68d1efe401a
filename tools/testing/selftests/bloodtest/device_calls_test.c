// SPDX-License-Identifier: GPL-2.0
/* What the device's calls refuse, and that a refusal leaves the descriptor usable. */
#include "device.h"

static void expect_usable(struct __test_metadata *_metadata, int fd)
{
	ASSERT_EQ(0, try_start(fd, accounting()));
	EXPECT_EQ(getppid(), get(process_of(finish(fd), getpid()), "ppid"));
}

static void expect_no_result(struct __test_metadata *_metadata, int fd)
{
	char byte;

	EXPECT_EQ(ENODATA, errno_of(read(fd, &byte, 1)));
	EXPECT_EQ(ENODATA, errno_of((long)mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0)));
}

TEST_F(bloodtest, calls_out_of_order_do_no_harm)
{
	struct bloodtest_header *result;
	int fd = open_device();
	long long again;
	__u64 size;

	expect_no_result(_metadata, fd);
	EXPECT_EQ(ENODATA, errno_of(ioctl(fd, BLOODTEST_IOC_FINISH, &size)));

	ASSERT_EQ(0, try_start(fd, accounting()));
	again = now();
	EXPECT_EQ(EALREADY, try_start(fd, accounting()));
	expect_no_result(_metadata, fd);

	result = finish_and_map(fd);
	EXPECT_LE(result->start_ns, again);
	EXPECT_EQ(EALREADY, errno_of(ioctl(fd, BLOODTEST_IOC_FINISH, &size)));
	EXPECT_EQ(EALREADY, try_start(fd, accounting()));
	EXPECT_EQ(0, memcmp(result, read_rest(fd, NULL), result->size));
}

TEST_F(bloodtest, unknown_calls_are_not_accepted)
{
	int fd = open_device();
	__u64 argument[16] = {};

	EXPECT_EQ(ENOTTY, errno_of(ioctl(fd, _IO(0xBB, 2), argument)));
	EXPECT_EQ(ENOTTY, errno_of(ioctl(fd, _IOR(0xBB, 1, __u32), argument)));
	EXPECT_EQ(ENOTTY, errno_of(ioctl(fd, TCGETS, argument)));
	EXPECT_EQ(EINVAL, errno_of(write(open_file(DEVICE, O_RDWR), "1", 1)));
	expect_usable(_metadata, fd);
}

static void *unreadable(void)
{
	return (void *)must(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

TEST_F(bloodtest, bad_size_is_not_accepted)
{
	size_t page = getpagesize();
	char *pages = map_memory(2 * page, MAP_PRIVATE);
	struct bloodtest_start *request = (void *)pages;
	int fd = open_device();

	EXPECT_EQ(EINVAL, errno_of(ioctl(fd, BLOODTEST_IOC_START, request)));
	request->size = BLOODTEST_START_SIZE_VER0 - 1;
	EXPECT_EQ(EINVAL, errno_of(ioctl(fd, BLOODTEST_IOC_START, request)));
	request->size = UINT32_MAX;
	EXPECT_EQ(E2BIG, errno_of(ioctl(fd, BLOODTEST_IOC_START, request)));
	request->size = sizeof(*request) + 64;
	pages[request->size - 1] = 1;
	EXPECT_EQ(E2BIG, errno_of(ioctl(fd, BLOODTEST_IOC_START, request)));

	/* A newer caller that asks for nothing new. */
	pages[request->size - 1] = 0;
	EXPECT_EQ(0, errno_of(ioctl(open_device(), BLOODTEST_IOC_START, request)));

	must(mprotect(pages + page, page, PROT_NONE));
	request = (void *)(pages + page - 8);
	request->size = sizeof(*request);
	EXPECT_EQ(EFAULT, errno_of(ioctl(fd, BLOODTEST_IOC_START, request)));
	EXPECT_EQ(EFAULT, errno_of(ioctl(fd, BLOODTEST_IOC_START, NULL)));
	expect_usable(_metadata, fd);
}

TEST_F(bloodtest, bad_pointer_to_finish_loses_no_result)
{
	int fd = start();
	__u64 size;

	EXPECT_EQ(EFAULT, errno_of(ioctl(fd, BLOODTEST_IOC_FINISH, unreadable())));
	/* The window may have ended or not. */
	ioctl(fd, BLOODTEST_IOC_FINISH, &size);
	EXPECT_EQ(0, memcmp(BLOODTEST_MAGIC, read_rest(fd, NULL), 8));
}

#define EVENT(...) \
	((uintptr_t)&(struct bloodtest_event){ .type = PERF_TYPE_SOFTWARE, __VA_ARGS__ })

TEST_F(bloodtest, senseless_request_is_not_accepted)
{
	static const struct bloodtest_event many[BLOODTEST_MAX_COUNTERS + 1];
	static const __u64 longer[BLOODTEST_EVENT_SIZE_VER0 / 8 + 1] = {
		[BLOODTEST_EVENT_SIZE_VER0 / 8] = 1
	};
	const __u64 max_rate = read_number("/proc/sys/kernel/perf_event_max_sample_rate");
	const __u64 clock = EVENT(), nowhere = (uintptr_t)unreadable();
	const __u32 freq = BLOODTEST_START_FREQ, cgroup = BLOODTEST_START_CGROUP;
	const struct {
		int error;
		const char *what;
		struct bloodtest_start request;
	} bad[] = {
		{ EINVAL, "unknown flag", { .flags = 1U << 31 } },
		{ EINVAL, "reserved", { .reserved = 1 } },
		{ EINVAL, "small limit", { .memory_limit = MIB - 1 } },
		{ EINVAL, "large limit", { .memory_limit = BLOODTEST_MAX_MEMORY + 1 } },
		{ EINVAL, "frequency alone", { .flags = freq } },
		{ EINVAL, "overwrite alone", { .flags = BLOODTEST_START_OVERWRITE } },
		{ EINVAL, "cgroup alone",
		  { .flags = cgroup, .cgroup_fd = open_file(SANDBOX, O_RDONLY) } },
		{ EINVAL, "fit with a fixed period",
		  { .sample_event = clock, .sample_period = MS, .flags = BLOODTEST_START_FIT } },
		{ EINVAL, "no period", { .sample_event = clock } },
		{ EINVAL, "no frequency", { .sample_event = clock, .flags = freq } },
		{ EINVAL, "negative period",
		  { .sample_event = clock, .sample_period = 1ULL << 63 } },
		{ EINVAL, "too fast",
		  { .sample_event = clock, .flags = freq, .sample_period = max_rate + 1 } },
		{ EINVAL, "too long", { .sample_event = clock, .sample_period = MS,
					.sample_ns = BLOODTEST_MAX_SAMPLE_NS + 1 } },
		{ EINVAL, "unknown event flag",
		  { .sample_event = EVENT(.flags = 1U << 31), .sample_period = MS } },
		{ EINVAL, "short event", { .sample_event = clock, .sample_period = MS,
					   .event_size = BLOODTEST_EVENT_SIZE_VER0 - 1 } },
		{ E2BIG, "long event", { .sample_event = (uintptr_t)longer, .sample_period = MS,
					 .event_size = sizeof(longer) } },
		{ EINVAL, "too many counters",
		  { .counters = (uintptr_t)many, .nr_counters = ARRAY_SIZE(many) } },
		{ EFAULT, "unreadable event", { .sample_event = nowhere, .sample_period = MS } },
		{ EFAULT, "unreadable counters", { .counters = nowhere, .nr_counters = 1 } },
		{ EFAULT, "unreadable CPUs",
		  { .sample_event = EVENT(.cpus = nowhere, .cpus_size = 8), .sample_period = MS } },
		{ EBADF, "closed", { .sample_event = clock, .sample_period = MS, .flags = cgroup,
				     .cgroup_fd = -1 } },
		{ EBADF, "no cgroup", { .sample_event = clock, .sample_period = MS, .flags = cgroup,
					.cgroup_fd = open_file("/proc", O_RDONLY) } },
		{ EBADF, "a cgroup's file",
		  { .sample_event = clock, .sample_period = MS, .flags = cgroup,
		    .cgroup_fd = open_file(SANDBOX "/cgroup.procs", O_RDONLY) } },
		{ ENOENT, "unknown event",
		  { .sample_event = EVENT(.config = 1000), .sample_period = MS } },
	};
	int fd = open_device();

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		struct bloodtest_start request = bad[i].request;

		request.size = sizeof(request);
		if (!request.event_size && (request.sample_event || request.counters))
			request.event_size = sizeof(struct bloodtest_event);
		ASSERT_EQ(bad[i].error, try_start(fd, request))
			TH_LOG("%s", bad[i].what);
	}
	expect_usable(_metadata, fd);
}

/* Fills every place. Returns a descriptor that found none. */
static int fill_cap(struct __test_metadata *_metadata, int fds[BLOODTEST_MAX_CHECKUPS])
{
	int spare = open_device();

	for (int i = 0; i < BLOODTEST_MAX_CHECKUPS; i++)
		fds[i] = start();
	EXPECT_EQ(EBUSY, try_start(spare, accounting()));
	return spare;
}

TEST_F(bloodtest, cap_counts_nothing_but_running_checkups)
{
	struct bloodtest_start failing = profiling(100);
	int fds[BLOODTEST_MAX_CHECKUPS], spare;

	failing.sample_event = EVENT(.config = 1000);
	for (int i = 0; i <= BLOODTEST_MAX_CHECKUPS; i++) {
		pid_t pid = spawn("killed");

		if (!pid) {
			start();
			raise(SIGKILL);
		}
		ASSERT_EQ(SIGKILL, reap(pid));
		ASSERT_EQ(ENOENT, try_start(open_device(), failing));
		finish_and_map(start());
		close(start());
	}

	spare = fill_cap(_metadata, fds);
	finish_and_map(fds[3]);
	EXPECT_EQ(0, try_start(spare, accounting()));
	spare = open_device();
	EXPECT_EQ(EBUSY, try_start(spare, accounting()));
	close(fds[0]);
	expect_usable(_metadata, spare);
}

static int shared_fd;
static int nr_started, nr_finished;

static void *race_through_calls(void *go)
{
	__u64 size;

	await(go);
	if (!try_start(shared_fd, accounting()))
		__atomic_add_fetch(&nr_started, 1, __ATOMIC_RELAXED);
	if (!ioctl(shared_fd, BLOODTEST_IOC_FINISH, &size))
		__atomic_add_fetch(&nr_finished, 1, __ATOMIC_RELAXED);
	return NULL;
}

TEST_F(bloodtest, shared_descriptor_does_not_run_twice)
{
	for (int round = 1; round <= 20; round++) {
		int *go = new_cue();
		pthread_t threads[4];

		shared_fd = open_device();
		for (int i = 0; i < ARRAY_SIZE(threads); i++)
			threads[i] = start_thread(race_through_calls, go);
		give(go, 1);
		for (int i = 0; i < ARRAY_SIZE(threads); i++)
			pthread_join(threads[i], NULL);
		ASSERT_EQ(round, nr_started);
		ASSERT_EQ(round, nr_finished);
		close(shared_fd);
	}
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv, DEVICE);
}
