/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Real-time priority for a checkup, with a budget of CPU time.
 *
 * Behind 2,000 runnable threads, each turn on the CPU costs seconds, even at
 * nice -20. Only SCHED_FIFO gets a report out on time. It also starves others,
 * so a CPU timer ends it, and a run of checkups gets a twentieth of a CPU.
 */
#ifndef BLOODTEST_BOOST_H
#define BLOODTEST_BOOST_H

#include "lib/util.h"

#define BOOST_BUDGET_NS	(500 * NSEC_PER_MSEC)

/* Does nothing without the right, or if the caller chose a policy or a positive nice value. */
void boost_begin(void);
void boost_end(void);
bool boosted(void);

/*
 * fork(). A child that cannot spin may @share the priority and the budget; call
 * boost_reaped() after waiting for it. Any other starts by giving the priority up.
 */
pid_t boost_fork(bool share);
void boost_reaped(void);

/* The CPU time of this process, and of the children that it has reaped. */
u64 own_cpu_ns(void);
u64 children_cpu_ns(void);

#endif
