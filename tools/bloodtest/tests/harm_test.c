// SPDX-License-Identifier: GPL-2.0
/* Severity and blame on made-up servers: larger than a guest, and with more kinds of disk. */
#include <sched.h>

#include "tests/diagnose.h"

#define POD		"/kubepods.slice/kubepods-pod0000000a_1111_2222_3333_444444444444.slice"
#define CONTAINER	POD "/cri-containerd-3f2a1b9c04de" \
			"0000000000000000000000000000000000000000000000000000.scope"

static void cpus(u32 full, u32 all)
{
	for (u32 cpu = 0; cpu < all; cpu++)
		fake_cpu(made, cpu, cpu < full ? SECOND : MS(400));
}

static void a_full_cpuset_is_the_same_on_any_machine(void **state)
{
	for (u32 all = 4; all <= 256; all *= 8, start_again()) {
		cpus(2, all);
		fake_cgroup(made, 7, CONTAINER);
		for (u32 i = 0; i < 8; i++)
			QUEUED(.pid = 500 + i, .comm = "db", .cpu = i % 2, .nr_cpus_allowed = 2,
			       .cgroup_id = 7, .cpu_ms = 250, .wait_ms = 750);
		readings_add(&readings, METRIC_CGROUP_THROTTLED, "/cron.slice", 1, 3);
		assert_string_equal(diagnose(), "!cpu-saturated");
		assert_contains(findings->list[0].summary, "cri-containerd 3f2a1b9c04de (db x8)");
		assert_contains(findings->list[0].summary, "may use only 2 of");
	}
	container_free(made);
}

static void a_crowd_outweighs_one_larger_process(void **state)
{
	cpus(1, 1);
	QUEUED(.pid = 9, .comm = "webapp", .cpu_ms = 200, .wait_ms = 700);
	for (u32 i = 0; i < 40; i++)
		QUEUED(.pid = 500 + i, .comm = "worker", .cpu_ms = 20, .wait_ms = 70);
	assert_string_equal(diagnose(), "!cpu-saturated");
	assert_string_equal(findings->list[0].culprits[0].comm, "worker");
	assert_string_equal(findings->list[0].victims[0].comm, "webapp");
}

static void full_is_not_harmed(void **state)
{
	static const struct load loads[] = {
		{ .cpu_ms = 250, .wait_ms = 750, .nice = 19 },
		{ .cpu_ms = 250, .wait_ms = 750, .policy = SCHED_IDLE },
		{ .cpu_ms = 250, .wait_ms = 250, .turns = 5000 },
		{ .cpu_ms = 250, .wait_ms = 280, .turns = 5000 },
		{ .cpu_ms = 250, .wait_ms = 100 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(loads); i++, start_again()) {
		struct load load = loads[i];

		cpus(1, 1);
		load.comm = "worker";
		for (load.pid = 20; load.pid < 24; load.pid++)
			queued(load);
		share(METRIC_CPU_PRESSURE, NULL, 99);
		assert_string_equal(diagnose(), ".cpu-saturated");
	}
	container_free(made);
}

/* As nginx's workers are, under more connections than the CPUs can serve. */
static void a_long_queue_harms_in_short_turns_too(void **state)
{
	cpus(2, 2);
	for (u32 i = 0; i < 8; i++)
		QUEUED(.pid = 500 + i, .comm = "worker", .cpu = i % 2, .cpu_ms = 170,
		       .wait_ms = 490, .turns = 280);
	share(METRIC_CPU_PRESSURE, NULL, 80);
	assert_string_equal(diagnose(), "+cpu-saturated");
	assert_string_equal(findings->list[0].victims[0].comm, "worker");
}

/* Eight workers on two CPUs; by chance, six of them end the window on the first. */
static void bursts(u64 busy_ms, u64 wait_ms, u32 nr_cpus_allowed, u32 all)
{
	for (u32 cpu = 0; cpu < all; cpu++)
		fake_cpu(made, cpu, MS(cpu < 2 ? busy_ms : 800));
	fake_cgroup(made, 7, CONTAINER);
	for (u32 i = 0; i < 8; i++)
		QUEUED(.pid = 500 + i, .comm = "worker", .cpu = i >= 6, .cgroup_id = 7,
		       .nr_cpus_allowed = nr_cpus_allowed, .cpu_ms = busy_ms / 4,
		       .wait_ms = wait_ms, .turns = 400);
	share(METRIC_CPU_PRESSURE, NULL, 60);
}

static void a_long_queue_harms_between_idle_times_too(void **state)
{
	bursts(720, 450, 2, 2);
	assert_string_equal(diagnose(), "+cpu-saturated");
	assert_contains(findings->list[0].summary, "The CPUs are saturated in bursts: ");

	start_again();
	bursts(840, 800, 2, 16);
	assert_string_equal(diagnose(), "!cpu-saturated");
	assert_contains(findings->list[0].summary, "CPUs 0-1 are saturated in bursts while others");

	start_again();
	bursts(840, 200, 2, 2);
	assert_string_equal(diagnose(), "");

	start_again();
	bursts(400, 450, 2, 2);
	assert_string_equal(diagnose(), "");

	start_again();
	bursts(720, 450, 2, 2);
	share(METRIC_CGROUP_THROTTLED, CONTAINER, 100);
	share(METRIC_CGROUP_CPU_PRESSURE, CONTAINER, 80);
	assert_string_equal(diagnose(), "!cpu-throttled");
}

static void disk(const char *name, u64 busy, u64 wait_us, u64 queue, u64 request_bytes)
{
	share(METRIC_DISK_BUSY, name, busy);
	readings_add(&readings, METRIC_DISK_WAIT, name, wait_us, 1000);
	readings_add(&readings, METRIC_DISK_QUEUE, name, queue, 1);
	readings_add(&readings, METRIC_DISK_READS, name, 100, SECOND);
	readings_add(&readings, METRIC_DISK_READ, name, 100 * request_bytes, SECOND);
}

static void one_reader_harms_nobody(void **state)
{
	disk("nvme0n1", 88, 80, 1, 4096);
	share(METRIC_IO_PRESSURE, NULL, 88);
	assert_string_equal(diagnose(), ".io-saturated");

	start_again();
	disk("sda", 99, 200000, 30, 1 << 20);
	share(METRIC_IO_PRESSURE, NULL, 88);
	assert_string_equal(diagnose(), ".io-saturated");
}

static void the_slow_disk_is_under_the_stack(void **state)
{
	disk("dm-0", 100, 200000, 20, 4096);
	disk("md0", 100, 200000, 20, 4096);
	disk("sda", 10, 2000, 0, 4096);
	disk("sdb", 99, 400000, 20, 4096);
	share(METRIC_IO_PRESSURE, NULL, 30);
	assert_string_equal(diagnose(), "+io-saturated");
	assert_string_equal(findings->list[0].culprits[0].device, "sdb");
}

static void bytes_count_once_for_all_layers(void **state)
{
	disk("sda", 95, 3000, 9, 1 << 20);
	disk("dm-0", 95, 3000, 9, 1 << 20);
	disk("dm-1", 95, 3000, 9, 1 << 20);
	share(METRIC_IO_PRESSURE, NULL, 45);
	share(METRIC_MEMORY_PRESSURE, NULL, 40);
	readings_add(&readings, METRIC_RECLAIM_BACKGROUND, NULL, 100 << 20, SECOND);
	readings_add(&readings, METRIC_REFAULTS, NULL, 60 << 20, SECOND);
	assert_string_equal(diagnose(), "+memory-pressure.io-saturated");
	assert_ptr_equal(findings->list[1].cause, &findings->list[0]);
}

static void only_its_own_disk_excuses_an_io_limit(void **state)
{
	for (int own = 0; own <= 1; own++, start_again()) {
		share(METRIC_CGROUP_IO_PRESSURE, "/db.slice", 95);
		readings_add(&readings, METRIC_CGROUP_IO_LIMITS, "/db.slice", 1, 1);
		readings_add_owner(&readings, (struct owner){
			.kind = OWNER_IO_LIMIT, .subject = "/db.slice", .what = own ? "sdb" : "sda",
		});
		disk("sdb", 80, 100, 1, 4096);
		assert_string_equal(diagnose(), own ? "" : "!io-saturated");
	}
	container_free(made);
}

static void the_source_is_that_of_the_busy_cpu(void **state)
{
	container_put(made, &cpu_layout, &(struct cpu){
		.flags = BLOODTEST_CPU_ONLINE, .online_ns = SECOND, .busy_ns = MS(900),
		.irq_ns = MS(850), .softirq_ns = MS(10),
	});
	for (u32 cpu = 1; cpu < 192; cpu++)
		container_put(made, &cpu_layout, &(struct cpu){
			.cpu = cpu, .online_ns = SECOND, .busy_ns = MS(10), .softirq_ns = MS(10),
		});
	readings_add(&readings, METRIC_INTERRUPTS, "0", 91000, SECOND);
	readings_add(&readings, METRIC_INTERRUPT_SOURCE, "LOC", 192000, SECOND);
	readings_add_owner(&readings, (struct owner){
		.kind = OWNER_INTERRUPTS, .subject = "0", .what = "77:nvme0q8",
	});
	assert_string_equal(diagnose(), "+interrupt-load");
	assert_string_equal(findings->list[0].culprits[0].device, "77:nvme0q8");
}

static void a_busy_namespace_hides_no_other(void **state)
{
	container_put(made, &netns_layout,
		      &(struct netns_record){ .inode = 1, .tcp_out_segments = 9000000 });
	container_put(made, &netns_layout, &(struct netns_record){
		.inode = 2, .tcp_out_segments = 450, .tcp_retransmits = 50,
	});
	assert_string_equal(diagnose(), "+network-errors");
	assert_contains(findings->list[0].summary, "50 of 500");
}

static void a_trickle_of_drops_is_none_in_a_long_window(void **state)
{
	made->header.end_ns += 9 * SECOND;
	readings_add(&readings, METRIC_NET_DROPS, "eth0", 20, 20);
	assert_string_equal(diagnose(), "");
}

static void parked_kernel_threads_are_a_note(void **state)
{
	for (u32 pid = 100; pid < 120; pid++)
		fake_put(made, (struct process){
			.pid = pid, .comm = "parked", .flags = BLOODTEST_TASK_KERNEL,
			.nr_blocked = 1, .usage.minor_faults = 1,
		});
	assert_string_equal(diagnose(), ".blocked-tasks");
}

static void a_container_has_its_short_name(void **state)
{
	share(METRIC_CGROUP_THROTTLED, CONTAINER, 100);
	share(METRIC_CGROUP_CPU_PRESSURE, CONTAINER, 80);
	share(METRIC_CGROUP_CPU_PRESSURE, POD, 80);
	readings_add(&readings, METRIC_CGROUP_CPU_QUOTA, CONTAINER, 50000, 100000);
	assert_string_equal(diagnose(), "!cpu-throttled");
	assert_contains(fake_render(checkup, "text"),
			"CRITICAL  cri-containerd 3f2a1b9c04de ran out");
	assert_contains(fake_render(checkup, "text"), "pod 0000000a");
	assert_contains(findings->list[0].next, "crictl ps --id 3f2a1b9c04de ");
	assert_lacks(fake_render(checkup, "text"), "0000.scope");
}

static void a_kill_in_a_cpuset_is_not_the_machines(void **state)
{
	struct oom_victim victim = { 0, 44, "java", NULL, "/system.slice/app.service", "cpuset" };

	readings.victims = &victim;
	readings.nr_victims = 1;
	readings_add(&readings, METRIC_OOM_KILLS, NULL, 1, 1);
	assert_string_equal(diagnose(), "!oom-kill");
	assert_string_equal(findings->list[0].summary,
			    "The NUMA nodes that a cpuset allows ran out of memory, and the kernel killed java[44] in app.service.");
}

static void runs(int count, u32 status)
{
	fake_process(made, 811, 1, "keeper", MS(1));
	for (int i = 0; i < count; i++)
		fake_put(made, (struct process){
			.pid = 1000 + i, .ppid = 811, .comm = "backend", .usage.cpu_ns = MS(1),
			.start_ns = FAKE_START_NS + MS(100 * i), .exit_code = status,
			.flags = BLOODTEST_TASK_BORN | BLOODTEST_TASK_EXITED,
		});
}

static void one_failure_is_nothing_two_a_note_three_a_warning(void **state)
{
	static const char *const wanted[] = { "", ".crash-loop", "+crash-loop" };

	for (int count = 1; count <= 3; count++, start_again()) {
		runs(count, 1 << 8);
		assert_string_equal(diagnose(), wanted[count - 1]);
	}
	runs(3, 0);
	assert_string_equal(diagnose(), "");
}

int main(void)
{
	static const struct CMUnitTest cases[] = {
		CASE(a_full_cpuset_is_the_same_on_any_machine),
		CASE(a_crowd_outweighs_one_larger_process),
		CASE(full_is_not_harmed),
		CASE(a_long_queue_harms_in_short_turns_too),
		CASE(a_long_queue_harms_between_idle_times_too),
		CASE(one_reader_harms_nobody),
		CASE(the_slow_disk_is_under_the_stack),
		CASE(bytes_count_once_for_all_layers),
		CASE(only_its_own_disk_excuses_an_io_limit),
		CASE(the_source_is_that_of_the_busy_cpu),
		CASE(a_busy_namespace_hides_no_other),
		CASE(a_trickle_of_drops_is_none_in_a_long_window),
		CASE(parked_kernel_threads_are_a_note),
		CASE(a_container_has_its_short_name),
		CASE(a_kill_in_a_cpuset_is_not_the_machines),
		CASE(one_failure_is_nothing_two_a_note_three_a_warning),
	};

	return cmocka_run_group_tests_name("harm", cases, NULL, NULL);
}
