// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a CPU takes interrupts.
 *
 * Perf opens, enables, disables and releases an event by an IPI, and spins until
 * the CPU answers. So does the change of a static key. A CPU that is locked up
 * would take the caller's CPU with it. So first send an interrupt that can be
 * waited for with a timeout.
 */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>

#include "ping.h"

/* Long enough for a virtual CPU whose host is busy. */
#define TIMEOUT_NS	(500 * NSEC_PER_MSEC)
/* An answer stands for this long. */
#define FRESH_NS	(10 * NSEC_PER_MSEC)
/* On a busy machine, a task that sleeps can wait long for a CPU. */
#define SPIN_NS		NSEC_PER_MSEC

struct ping {
	struct irq_work work;
	atomic64_t sent_ns;
};

static void answer(struct irq_work *work)
{
}

/* Static, because a ping may never be answered. All checkups share them. */
static DEFINE_PER_CPU(struct ping, pings) = { .work = IRQ_WORK_INIT_HARD(answer) };

/* Does not wait, so that many CPUs can be pinged at once. */
void bloodtest_ping(int cpu)
{
	struct ping *ping = per_cpu_ptr(&pings, cpu);
	u64 now;

	/* This keeps the CPU online. */
	guard(preempt)();
	now = ktime_get_ns();
	if (cpu == smp_processor_id() || !cpu_online(cpu) || irq_work_is_busy(&ping->work) ||
	    (s64)(now - atomic64_read(&ping->sent_ns)) < FRESH_NS)
		return;

	atomic64_set(&ping->sent_ns, now);
	irq_work_queue_on(&ping->work, cpu);
}

/* Waits for the answer. Returns false after the timeout, or if the caller is killed. */
bool bloodtest_ping_answered(int cpu)
{
	struct ping *ping = per_cpu_ptr(&pings, cpu);

	while (irq_work_is_busy(&ping->work)) {
		u64 now = ktime_get_ns();
		s64 waited = now - atomic64_read(&ping->sent_ns);

		if (waited < SPIN_NS) {
			cpu_relax();
			cond_resched();
		} else if (waited < TIMEOUT_NS && !fatal_signal_pending(current)) {
			fsleep(USEC_PER_MSEC);
		} else {
			return !irq_work_is_busy(&ping->work);
		}
	}
	return true;
}
