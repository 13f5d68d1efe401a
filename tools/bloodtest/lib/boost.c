// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "lib/boost.h"

/* The budget fills again by this part of the time that passes. */
#define REFILL_DIVISOR	20
/* CPU timers fire at the tick, and not inside a system call. */
#define MARGIN_NS	(20 * NSEC_PER_MSEC)

static volatile sig_atomic_t active;
static bool charging;			/* the time since charged_ns was at high priority */
static u64 left_ns = BOOST_BUDGET_NS, charged_ns, refilled_ns;
static u64 lent_ns, children_before_ns;

u64 own_cpu_ns(void)
{
	struct timespec own;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
	return own.tv_sec * NSEC_PER_SEC + own.tv_nsec;
}

u64 children_cpu_ns(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NSEC_PER_SEC +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NSEC_PER_USEC;
}

static void give_back(int signal)
{
	int error = errno;

	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){});
	active = false;
	errno = error;
}

/* SIGPROF comes after so much CPU time; 0 stops the timer. */
static void set_timer(u64 ns)
{
	setitimer(ITIMER_PROF, &(struct itimerval){
		.it_value = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC / NSEC_PER_USEC },
	}, NULL);
}

static void allow(u64 ns)
{
	if (ns > MARGIN_NS + NSEC_PER_MSEC) {
		set_timer(ns - MARGIN_NS);
	} else {
		set_timer(0);
		give_back(0);
	}
}

static void charge(void)
{
	u64 own = own_cpu_ns();

	if (charging)
		left_ns -= min(left_ns, own - charged_ns);
	charged_ns = own;
	charging = active;
}

void boost_begin(void)
{
	struct sigaction action = { .sa_handler = give_back, .sa_flags = SA_RESTART };
	u64 now = now_ns();
	sigset_t timer;

	if (!active && (sched_getscheduler(0) != SCHED_OTHER || getpriority(PRIO_PROCESS, 0) > 0))
		return;
	charge();
	left_ns = min(left_ns + (now - refilled_ns) / REFILL_DIVISOR, BOOST_BUDGET_NS);
	refilled_ns = now;
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		return;
	active = true;
	charging = true;
	sigaction(SIGPROF, &action, NULL);
	/* Whoever started us may have left it blocked. */
	sigemptyset(&timer);
	sigaddset(&timer, SIGPROF);
	sigprocmask(SIG_UNBLOCK, &timer, NULL);
	allow(left_ns);
}

void boost_end(void)
{
	if (!active)
		return;
	allow(0);
	charge();
}

bool boosted(void)
{
	return active;
}

pid_t boost_fork(bool share)
{
	pid_t pid;

	if (!active)
		return fork();
	charge();
	/* The child does the work, and we only read its answers. */
	lent_ns = share ? left_ns / 4 * 3 : 0;
	children_before_ns = children_cpu_ns();
	pid = fork();
	allow(pid ? left_ns - lent_ns : lent_ns);
	return pid;
}

void boost_reaped(void)
{
	if (!lent_ns)
		return;
	left_ns -= min(left_ns, min(children_cpu_ns() - children_before_ns, lent_ns));
	lent_ns = 0;
	charge();
	if (active)
		allow(left_ns);
}
