// SPDX-License-Identifier: GPL-2.0
/*
 * Perf events on behalf of a user.
 *
 * perf_event_create_kernel_counter() trusts its caller, and skips most of what
 * perf_event_open() checks. So the attributes are built here from the few that
 * a user may choose, and the missing checks are made here, in the user's task.
 */
#include <linux/security.h>
#include <linux/tick.h>

#include "event.h"

/* The clock events' timer goes no faster, whatever the period says. */
#define MIN_CLOCK_PERIOD_NS	10000

/**
 * bloodtest_event_check - refuse a rate of sampling that perf_event_open() would
 * @config: an event to sample
 *
 * Return: 0 or -EINVAL.
 */
int bloodtest_event_check(const struct bloodtest_event_config *config)
{
	u64 max = config->freq ? READ_ONCE(sysctl_perf_event_sample_rate) : S64_MAX;

	return config->period && config->period <= max ? 0 : -EINVAL;
}

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/**
 * bloodtest_event_open - create an event, disabled
 * @config: which
 * @cpu: where
 * @max_stack: frames wanted from perf_callchain(), or 0
 * @handler: for its overflows, or NULL
 * @context: for @handler
 *
 * Return: the event or an ERR_PTR(); -ECANCELED for a CPU that is left alone.
 */
struct perf_event *bloodtest_event_open(const struct bloodtest_event_config *config, int cpu,
					unsigned int max_stack, perf_overflow_handler_t handler,
					void *context)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= config->type,
		.config		= config->config[0],
		.config1	= config->config[1],
		.config2	= config->config[2],
		.sample_period	= config->period,
		.freq		= config->freq,
		.exclude_user	= config->exclude_user,
		.exclude_kernel	= config->exclude_kernel,
		.disabled	= 1,
	};
	struct perf_event *event;
	int err;

	if (config->skip_nohz_full && tick_nohz_full_cpu(cpu))
		return ERR_PTR(-ECANCELED);
	/* Perf adapts a period at the tick, and for that restarts the tick on every CPU. */
	if (config->skip_nohz_full && tick_nohz_full_enabled() && attr.freq && !is_clock(&attr))
		return ERR_PTR(-ECANCELED);
	if (!cpu_online(cpu))
		return ERR_PTR(-ENODEV);

	err = security_perf_event_open(PERF_SECURITY_OPEN);
	if (!err && !attr.exclude_kernel)
		err = perf_allow_kernel();
	if (err)
		return ERR_PTR(err);

	if (max_stack) {
		attr.sample_type = PERF_SAMPLE_CALLCHAIN;
		attr.sample_max_stack = min_t(u32, max_stack,
					      READ_ONCE(sysctl_perf_event_max_stack));
	}
	if (attr.sample_period && !attr.freq && is_clock(&attr))
		attr.sample_period = max3(attr.sample_period, (u64)MIN_CLOCK_PERIOD_NS,
					  (u64)(NSEC_PER_SEC /
						READ_ONCE(sysctl_perf_event_sample_rate)));

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, handler, context);
	if (!IS_ERR(event) && is_sampling_event(event) &&
	    (event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT)) {
		perf_event_release_kernel(event);
		return ERR_PTR(-EOPNOTSUPP);
	}
	return event;
}
