/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Vitals: machine-wide figures over the window, each with its normal range.
 *
 * A test is a kind of figure, such as disk_busy. A vital is the result of one
 * test on one subject, such as the disk vda. Every test has a row in the table
 * in tests.c, and nothing else knows a name, a unit or a range.
 */
#ifndef BLOODTEST_VITALS_H
#define BLOODTEST_VITALS_H

#include "core/util.h"

/* In the order shown. The numbers are never saved. */
enum test_id {
	TEST_CPU_BUSY,
	TEST_CPU_USER,
	TEST_CPU_SYSTEM,
	TEST_CPU_IOWAIT,
	TEST_CPU_STEAL,
	TEST_CPU_PRESSURE,
	TEST_CPU_WAIT,
	TEST_LOAD_1,
	TEST_LOAD_5,
	TEST_LOAD_15,
	TEST_LOAD_PER_CPU,
	TEST_RUNNABLE_THREADS,
	TEST_HOTTEST_THREAD,
	TEST_FORKS,
	TEST_SHORT_LIVED_CPU,
	TEST_CONTEXT_SWITCHES,
	TEST_SWITCHES_PER_CPU,
	TEST_INTERRUPT_TIME,
	TEST_INTERRUPTS,
	TEST_SOFTIRQS,
	TEST_INTERRUPT_SOURCE,
	TEST_SOFTIRQ_SOURCE,

	TEST_MEMORY_AVAILABLE,
	TEST_MEMORY_PRESSURE,
	TEST_MEMORY_PRESSURE_FULL,
	TEST_MEMORY_TOTAL,
	TEST_MEMORY_FREE,
	TEST_MEMORY_CACHED,
	TEST_MEMORY_DIRTY,
	TEST_RECLAIM_BACKGROUND,
	TEST_RECLAIM_DIRECT,
	TEST_REFAULTS,
	TEST_MAJOR_FAULTS,
	TEST_SWAP_USED,
	TEST_SWAP_IN,
	TEST_SWAP_OUT,
	TEST_OOM_KILLS,
	TEST_RECENT_OOM_KILLS,

	TEST_IO_PRESSURE,
	TEST_IO_PRESSURE_FULL,
	TEST_IOWAIT_THREADS,
	TEST_DISK_BUSY,
	TEST_DISK_WAIT,
	TEST_DISK_QUEUE,
	TEST_DISK_READS,
	TEST_DISK_WRITES,
	TEST_DISK_READ,
	TEST_DISK_WRITTEN,

	TEST_NET_RECEIVED,
	TEST_NET_SENT,
	TEST_NET_PACKETS_IN,
	TEST_NET_PACKETS_OUT,
	TEST_NET_DROPS,
	TEST_NET_ERRORS,
	TEST_TCP_RETRANSMITS,
	TEST_TCP_LISTEN_OVERFLOWS,
	TEST_TCP_LISTEN_QUEUE,

	TEST_CGROUP_THROTTLED,
	TEST_CGROUP_THROTTLED_TIME,
	TEST_CGROUP_CPU_PRESSURE,
	TEST_CGROUP_MEMORY_USED,
	TEST_CGROUP_MEMORY_HITS,
	TEST_CGROUP_MEMORY_PRESSURE,
	TEST_CGROUP_OOM_KILLS,
	TEST_CGROUP_IO_PRESSURE,
	TEST_CGROUP_IO_LIMITS,
	TEST_CGROUP_PIDS_USED,

	TEST_BLOCKED_THREADS,
	TEST_ZOMBIES,
	TEST_PIDS_USED,
	TEST_FILES_USED,
	TEST_DESCRIPTORS_USED,
	TEST_SPACE_USED,
	TEST_INODES_USED,
	TEST_KERNEL_ERRORS,
	NR_TESTS
};

enum test_unit {
	UNIT_COUNT,
	UNIT_PERCENT,
	UNIT_PER_SECOND,
	UNIT_BYTES,
	UNIT_BYTES_PER_SECOND,
	UNIT_MILLISECONDS,
};

enum range_kind {
	RANGE_NONE,
	RANGE_BELOW,	/* normal is less than the limit */
	RANGE_ABOVE,	/* normal is more than the limit */
};

struct range {
	enum range_kind kind;
	double limit;
};

/* test.flags */
#define TEST_HEADLINE	0x1	/* its worst result is on the first screen, even if normal */
#define TEST_ESSENTIAL	0x2	/* without it, nobody is called healthy */

struct test {
	const char *name;	/* for --range, JSON and the saved file */
	const char *label;	/* for people; "%s" stands for the subject */
	/* What its subjects are: "cpu", "disk", "cgroup"...; NULL for the machine */
	const char *subject;
	enum test_unit unit;
	struct range normal;	/* unless --range says otherwise */
	unsigned int flags;
};

extern const struct test tests[NR_TESTS];

enum vital_status {
	VITAL_NORMAL,		/* also when the test has no range */
	VITAL_HIGH,
	VITAL_LOW,
	VITAL_NOT_MEASURED,	/* senseless figures too; there is no value */
};

struct vital {
	const struct test *test;
	/*
	 * Text from the machine, any bytes. NULL for the whole machine, and
	 * when a test could not be run on any subject.
	 */
	const char *subject;
	const char *reason;	/* why it was not measured, else NULL */
	enum vital_status status;
	struct range normal;	/* the one in force */
	double value;		/* in the test's unit */
	/* What the value is the ratio of: retransmits and segments, say. */
	u64 amount, base;
};

struct kernel_error {
	u64 age_ns;	/* at the end of the window */
	const char *text;	/* any bytes */
};

struct oom_victim {
	u64 age_ns;
	u32 pid;
	const char *comm;
	/* The one whose limit was hit: "" if the log does not say, NULL for the machine. */
	const char *cgroup;
};

struct vitals {
	struct vital *list;	/* in the order of tests[]; each test's worst first */
	size_t count;
	size_t first[NR_TESTS + 1];	/* where each test's results start in the list */
	struct range ranges[NR_TESTS];
	struct kernel_error *errors;	/* the last few, oldest first */
	size_t nr_errors;
	struct oom_victim *victims;	/* likewise */
	size_t nr_victims;
};

#define for_each_vital(at, vitals, id)				\
	for (const struct vital *at = vitals_begin(vitals, id);	\
	     at < vitals_begin(vitals, (id) + 1); at++)

static inline const struct vital *vitals_begin(const struct vitals *vitals, enum test_id id)
{
	return vitals->list + vitals->first[id];
}

static inline bool vital_measured(const struct vital *vital)
{
	return vital && vital->status != VITAL_NOT_MEASURED;
}

static inline bool vital_abnormal(const struct vital *vital)
{
	return vital && (vital->status == VITAL_HIGH || vital->status == VITAL_LOW);
}

/* A test's result on @subject, or its worst if that is NULL. NULL if there is none. */
const struct vital *vitals_find(const struct vitals *vitals, enum test_id id, const char *subject);

/* Whether the first screen shows it: a headline, an abnormal one, or a gap. */
bool vital_on_first_screen(const struct vitals *vitals, const struct vital *vital);

/* Whether its subjects hold a pid or a port, and so mean little in another checkup. */
bool fleeting_subject(const struct test *test);

/* "percent", "bytes_per_second"...; "normal", "high", "low", "not_measured" */
const char *unit_name(enum test_unit unit);
const char *vital_status_name(enum vital_status status);

/* Each fills @text and returns it: "Disk vda busy" (not escaped), "98 %", "< 90" or "". */
#define VITAL_TEXT_SIZE	320
const char *vital_label(const struct vital *vital, char text[VITAL_TEXT_SIZE]);
const char *vital_value(enum test_unit unit, double value, char text[VITAL_TEXT_SIZE]);
const char *vital_range(const struct vital *vital, char text[VITAL_TEXT_SIZE]);

struct checkup;
struct json;

extern const struct part vitals_part;

/* The keys of the top object; and one vital, as an object in an array. */
void json_vitals(struct json *json, const struct checkup *checkup);
void json_vital(struct json *json, const struct vital *vital);

/* Never NULL. A checkup without vitals has each test as not measured. */
const struct vitals *vitals_of(const struct checkup *checkup);

#endif /* BLOODTEST_VITALS_H */
