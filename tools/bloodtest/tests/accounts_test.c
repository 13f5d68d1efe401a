// SPDX-License-Identifier: GPL-2.0
/* The accounts, on results that no virtual machine would give. */
#include "capture/headroom.h"
#include "lib/text.h"
#include "tests/fake.h"

static struct checkup *checkup;
static const struct accounts *accounts;

static void load(struct container *made)
{
	checkup_free(checkup);
	checkup = fake_load(made);
	accounts = checkup->accounts;
}

static int unload(void **state)
{
	checkup_free(checkup);
	checkup = NULL;
	settings = (struct settings){};
	return 0;
}

static void put_cpu(struct container *made, struct cpu cpu)
{
	cpu.flags = BLOODTEST_CPU_ONLINE;
	cpu.online_ns = MS(1000);
	container_put(made, &cpu_layout, &cpu);
}

static void load_machine(u32 without, struct cpu cpu, u64 threads_ns)
{
	struct container *made = fake_container();

	made->header.flags &= ~without;
	put_cpu(made, cpu);
	fake_process(made, 10, 0, "hog", threads_ns);
	load(made);
}

static void interrupts_and_steal_count_once(void **state)
{
	const struct cpu cpu = {
		.busy_ns = MS(1000), .irq_ns = MS(50), .softirq_ns = MS(150),
		.interrupt_ns = MS(100), .steal_ns = MS(300),
	};

	load_machine(0, cpu, MS(590));
	assert_int_equal(accounts->balance.attributed_ns, MS(990));
	assert_int_equal(accounts->balance.residual_ns, MS(10));
	assert_contains(fake_render(checkup, "text"), "99.0% of busy time accounted for");

	/* Without either, the thread carries that time itself. */
	load_machine(BLOODTEST_HAS_STEAL_TIME, cpu, MS(890));
	assert_int_equal(accounts->balance.residual_ns, MS(10));
	load_machine(BLOODTEST_HAS_STEAL_TIME | BLOODTEST_HAS_IRQ_TIME, cpu, MS(1002));
	assert_int_equal(accounts->balance.residual_ns, -MS(2));
	assert_contains(fake_render(checkup, "json"), "\"residual_ns\": -2000000,");
	assert_contains(fake_render(checkup, "text"), "residual -2 ms");
}

static void steal_from_an_idle_cpu_is_not_attributed(void **state)
{
	struct container *made = fake_container();

	load_machine(0, (struct cpu){ .busy_ns = MS(200), .idle_ns = MS(800), .steal_ns = MS(500) },
		     MS(150));
	assert_int_equal(accounts->balance.steal_ns, MS(50));
	assert_int_equal(accounts->balance.residual_ns, 0);

	/* Nor does it explain what went missing on another CPU. */
	put_cpu(made, (struct cpu){ .cpu = 0, .idle_ns = MS(1000), .steal_ns = MS(400) });
	fake_cpu(made, 1, MS(1000));
	fake_process(made, 10, 0, "hog", MS(700));
	load(made);
	assert_int_equal(accounts->balance.residual_ns, MS(300));
}

static void senseless_times_are_marked_and_never_wrap(void **state)
{
	const u64 steals[] = { -MS(5), MS(5000) };

	for (size_t i = 0; i < ARRAY_SIZE(steals); i++) {
		load_machine(0, (struct cpu){ .busy_ns = MS(1000), .steal_ns = steals[i] },
			     MS(900));
		assert_true(accounts->cpus[0].senseless);
		assert_false(measured(accounts->total.steal_ns));
		assert_int_equal(accounts->balance.residual_ns, MS(100));
		assert_contains(fake_render(checkup, "text"), "       -  senseless\n");
		assert_lacks(fake_render(checkup, "json"), "cpu-steal");
	}

	load_machine(0, (struct cpu){ .busy_ns = MS(1000), .idle_ns = -MS(5) }, MS(100));
	assert_false(measured(accounts->total.busy_ns));
	assert_contains(fake_render(checkup, "json"), "\"residual_ns\": null");
	assert_contains(fake_render(checkup, "text"), "busy time was senseless");
	assert_lacks(fake_render(checkup, "json"), "cpu-saturated");

	/* Time that only moved from iowait to idle leaves busy as it is. */
	load_machine(0, (struct cpu){ .busy_ns = MS(100), .idle_ns = MS(905), .iowait_ns = -MS(5) },
		     MS(100));
	assert_int_equal(accounts->total.busy_ns, MS(100));
	assert_false(measured(accounts->total.iowait_ns));

	/* One tick too many is the grain of the measure. */
	load_machine(0, (struct cpu){ .busy_ns = MS(1000), .user_ns = MS(1004) }, MS(1000));
	assert_false(accounts->total.senseless);
	assert_int_equal(accounts->total.user_ns, MS(1000));
}

static void guest_time_counts_once(void **state)
{
	load_machine(0, (struct cpu){
		.busy_ns = MS(600), .idle_ns = MS(400), .user_ns = MS(400), .guest_ns = MS(390),
		.nice_ns = MS(100), .guest_nice_ns = MS(100), .system_ns = MS(100),
	}, MS(600));
	assert_int_equal(accounts->balance.residual_ns, 0);
	assert_contains(fake_render(checkup, "text"), "cpu0         60%     50%     10%");
}

static void missing_io_accounting_is_not_zero(void **state)
{
	load_machine(BLOODTEST_HAS_IO_BYTES, (struct cpu){ .busy_ns = MS(500) }, MS(500));
	assert_contains(fake_render(checkup, "text"), "(this kernel has no CONFIG_TASK_IO_ACC");
	assert_contains(fake_render(checkup, "text"), " 50%     0%      -       -");
	assert_lacks(fake_render(checkup, "json"), "\"read_bytes\": 0");
	assert_contains(fake_render(checkup, "json"), "\"read_chars\": 0");
}

static void missing_fields_are_not_recorded(void **state)
{
	static const struct member few[] = {
		MEMBER(struct thread, pid),
		{ "cpu_ns", BLOODTEST_TYPE_UNSIGNED, offsetof(struct thread, usage.cpu_ns), 8, 1 },
	};
	static const struct layout layout = LAYOUT("threads", struct thread, few);
	struct container *made = fake_container();

	container_put(made, &layout, &(struct thread){ .pid = 5, .usage.cpu_ns = MS(250) });
	container_put(made, &process_layout, &(struct process){ .pid = 5, .comm = "old" });
	load(made);
	assert_int_equal(accounts->machine.nr_processes, 1);
	assert_string_equal(accounts->machine.processes[0]->name, "old");
	assert_contains(fake_render(checkup, "json"), "\"cpu_ns\": 250000000, \"user_ns\": null");
	assert_contains(fake_render(checkup, "text"), "(not recorded)");
}

static void crowds_are_one_row_under_who_started_them(void **state)
{
	struct container *made = fake_container();
	const struct view *view;

	fake_process(made, 811, 0, "make", 0);
	fake_process(made, 812, 0, "java", MS(30));
	fake_process(made, 813, 0, "java", MS(20));
	for (u32 pid = 1100; pid > 1000; pid -= 2) {
		fake_child(made, pid, 811, "gcc", 1000);
		fake_child(made, pid + 1, pid, "cc1", MS(10));
	}
	load(made);
	view = &accounts->machine;
	assert_int_equal(view->nr_rows, 4);
	assert_int_equal(view->nr_programs, 3);
	assert_int_equal(view->rows[0].usage.cpu_ns, MS(500));
	assert_int_equal(view->programs[1].usage.cpu_ns, MS(50));
	assert_int_equal(view->nr_exits_by_parent, 1);
	assert_string_equal(view->exits_by_parent[0].name, "cc1");
	assert_contains(fake_render(checkup, "text"), "\ncc1 x50 (exited) ");
	assert_contains(fake_render(checkup, "text"), "\n  started by make[811]\njava[812] ");
}

static void a_pid_used_twice_is_two_processes(void **state)
{
	struct container *made = fake_container();

	fake_put(made, (struct process){ .pid = 7, .start_ns = 900, .comm = "new",
		 .usage.cpu_ns = 1 });
	fake_put(made, (struct process){
		.pid = 7, .start_ns = 100, .comm = "old", .usage.cpu_ns = 2,
		.flags = BLOODTEST_TASK_EXITED, .exit_code = 9,
	});
	load(made);
	assert_int_equal(find_process(accounts, 7, 900)->usage.cpu_ns, 1);
	assert_int_equal(find_process(accounts, 7, 100)->usage.cpu_ns, 2);
	assert_contains(fake_render(checkup, "text"), "old[7] (killed)");
	assert_contains(fake_render(checkup, "json"), "\"exit_status\": null, \"exit_signal\": 9");
}

static struct container *sleepers(void)
{
	struct container *made = fake_container();

	for (u32 pid = 1; pid <= 1000; pid++)
		fake_put(made, (struct process){
			.pid = pid, .ppid = pid / 2,
			.rss_bytes = pid * 7 % 1000 + 1,
		});
	return made;
}

static void of_sleepers_only_the_largest_are_listed(void **state)
{
	load(sleepers());
	assert_int_equal(accounts->total_processes, 1000);
	assert_int_equal(accounts->machine.nr_processes, 10);
	for (size_t i = 0; i < 10; i++)
		assert_in_range(accounts->machine.processes[i]->rss_bytes, 991, 1000);
	assert_in_range(accounts->nr_known, 10, 100);

	settings.request.scope.all = true;
	settings.request.scope.pid = 200;
	load(sleepers());
	assert_int_equal(fake_report(checkup)->view->nr_processes, 1 + 2 + 4);
	assert_int_equal(accounts->machine.nr_processes, 10);
	settings.request.scope.pid = 0;
	assert_int_equal(fake_report(checkup)->view->nr_processes, 1000);
}

static void put_thread(struct container *made, u32 pid, u64 interval_ns, struct usage usage)
{
	container_put(made, &thread_layout, &(struct thread){
		.tid = pid, .pid = pid, .process_start_ns = pid, .interval_ns = interval_ns,
		.usage = usage,
	});
}

static void a_share_is_over_the_threads_own_interval(void **state)
{
	struct container *made = fake_container();

	put_thread(made, 1, MS(500), (struct usage){ .cpu_ns = MS(500), .read_bytes = 4096 });
	put_thread(made, 2, MS(4000), (struct usage){ .cpu_ns = MS(1000), .wait_ns = MS(3000) });
	put_thread(made, 3, MS(1005), (struct usage){ .cpu_ns = MS(100), .wait_ns = MS(1530) });
	load(made);
	assert_int_equal(accounts->threads[0].usage.cpu_ns, MS(1000));
	assert_int_equal(accounts->threads[0].usage.read_bytes, 8192);
	assert_int_equal(accounts->threads[1].usage.cpu_ns, MS(250));
	assert_int_equal(accounts->threads[1].usage.wait_ns, MS(750));
	assert_int_equal(accounts->threads[2].usage.cpu_ns, MS(100));
	assert_int_equal(accounts->threads[2].usage.wait_ns, MS(1000));
	assert_contains(fake_render(checkup, "text"), "2 threads were read late");
}

static u64 a_megabyte(void)
{
	return 1 << 20;
}

static void short_memory_costs_exits_and_never_the_living(void **state)
{
	struct container *made = fake_container();

	fake_cpu(made, 0, MS(500));
	for (u32 pid = 100; pid < 10100; pid++)
		fake_child(made, pid, 20, "job", 1000);
	fake_process(made, 20, 1, "app", MS(400));
	trim_to_fit(made, a_megabyte);
	load(made);
	assert_in_range(accounts->nr_threads, 100, a_megabyte() / THREAD_BYTES);
	assert_int_equal(accounts->nr_threads + container_lost(checkup->container, "threads"),
			 10001);
	assert_int_equal(accounts->nr_exited, accounts->nr_threads - 1);
	assert_int_equal(find_process(accounts, 20, 20)->usage.cpu_ns, MS(400));
	assert_contains(fake_render(checkup, "text"), "Memory was short");
	assert_contains(fake_render(checkup, "json"), "counts and sums are lower bounds");
	assert_int_equal(fake_report(checkup)->findings->verdict, VERDICT_UNKNOWN);
}

static void a_circle_of_parents_ends(void **state)
{
	struct container *made = fake_container();

	fake_child(made, 1, 2, "a", 1);
	fake_child(made, 2, 1, "b", 1);
	fake_child(made, 3, 3, "c", 1);
	load(made);
	assert_null(find_process(accounts, 3, 3)->parent);
	assert_null(find_process(accounts, 1, 1)->parent->parent);
}

static void cgroups_sum_their_subtrees(void **state)
{
	static const char *const paths[] = { "/a/b/c", "/a-b", "/a/b/c", "/a/d", "/a" };
	struct container *made = fake_container();

	for (u32 i = 0; i < ARRAY_SIZE(paths); i++) {
		fake_cgroup(made, 10 + i, paths[i]);
		fake_put(made, (struct process){
			.pid = 1 + i, .cgroup_id = 10 + i,
			.usage.cpu_ns = 1 << i,
		});
	}
	load(made);
	assert_int_equal(accounts->nr_cgroups, 6);
	assert_int_equal(find_cgroup(accounts, "/")->usage.cpu_ns, 31);
	assert_int_equal(find_cgroup(accounts, "/a")->usage.cpu_ns, 29);
	assert_int_equal(find_cgroup(accounts, "/a")->own.cpu_ns, 16);
	assert_int_equal(find_cgroup(accounts, "/a/b")->usage.cpu_ns, 5);
}

static void what_was_lost_is_told(void **state)
{
	struct container *made = fake_container();

	fake_put(made, (struct process){
		.pid = 4, .flags = BLOODTEST_TASK_NO_BASELINE,
		.usage.cpu_ns = 1,
	});
	container_put(made, &thread_layout, &(struct thread){
		.pid = 9, .comm = "orphan",
		.usage.cpu_ns = MS(5),
	});
	container_find(made, "processes")->lost = 12;
	load(made);
	assert_false(measured(find_process(accounts, 4, 4)->usage.cpu_ns));
	assert_contains(fake_render(checkup, "text"), "orphan[9]");
	assert_contains(fake_render(checkup, "text"),
			"Dropped: 12 processes. 1 thread was not seen");
	assert_contains(fake_render(checkup, "json"), "\"processes\": 12");
}

static void the_largest_machine_fits_80_columns(void **state)
{
	struct container *made = fake_container();
	struct process huge = { .comm = "\1\2\3\4\5\6\7\1\2\3\4\5\6\7\1", .cgroup_id = 2 };
	char name[300] = "/";

	memset(name + 1, 'x', sizeof(name) - 2);
	fake_cgroup(made, 2, name);
	container_put(made, &about_layout, &(struct about){ .hostname = name, .release = name });
	huge.usage = (struct usage){
		.cpu_ns = MS(512000), .wait_ns = MS(9000000),
		.read_bytes = 1ULL << 50, .write_bytes = 999 << 20,
	};
	huge.rss_bytes = 1ULL << 44;
	for (u32 i = 0; i < 512; i++) {
		fake_cpu(made, i, MS(1000));
		huge.pid = 4194000 + i;
		huge.ppid = 4194000;
		huge.flags = i > 1 ? BLOODTEST_TASK_EXITED : 0;
		fake_put(made, huge);
	}
	load(made);
	for (const char *line = fake_render(checkup, "text"); *line; line = strchr(line, '\n') +
	     1) {
		int width = 0;

		for (const char *byte = line; *byte != '\n'; byte++)
			width += (*byte & 0xc0) != 0x80;
		if (width > TEXT_WIDTH)
			fail_msg("too wide: %.120s", line);
	}
}

#define TEST(name)	cmocka_unit_test_teardown(name, unload)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(interrupts_and_steal_count_once),
		TEST(steal_from_an_idle_cpu_is_not_attributed),
		TEST(senseless_times_are_marked_and_never_wrap),
		TEST(guest_time_counts_once),
		TEST(missing_io_accounting_is_not_zero),
		TEST(missing_fields_are_not_recorded),
		TEST(crowds_are_one_row_under_who_started_them),
		TEST(a_pid_used_twice_is_two_processes),
		TEST(of_sleepers_only_the_largest_are_listed),
		TEST(a_share_is_over_the_threads_own_interval),
		TEST(short_memory_costs_exits_and_never_the_living),
		TEST(a_circle_of_parents_ends),
		TEST(cgroups_sum_their_subtrees),
		TEST(what_was_lost_is_told),
		TEST(the_largest_machine_fits_80_columns),
	};

	return cmocka_run_group_tests_name("accounts", tests, NULL, NULL);
}
