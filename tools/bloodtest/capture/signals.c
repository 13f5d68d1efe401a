// SPDX-License-Identifier: GPL-2.0
/* Sleeping until a time or a signal, and running the command of "-- COMMAND". */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/steps.h"
#include "lib/boost.h"

/* Whoever asks this often means it, even if we are blocked on our output. */
#define SIGNALS_TO_KILL	3

static volatile sig_atomic_t stops, woken, running_pid, missed_signal;
static int command_status = -1;

static void on_stop(int number, siginfo_t *info, void *context)
{
	int error = errno;

	if (!running_pid)
		missed_signal = number;
	/* One from the terminal has reached the command already. */
	else if (info->si_code != SI_KERNEL)
		kill(running_pid, number);
	if (++stops >= SIGNALS_TO_KILL) {
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = error;
}

static void on_wake(int number)
{
	woken = true;
}

static void catch_wake(int number)
{
	struct sigaction action = { .sa_handler = on_wake, .sa_flags = SA_RESTART | SA_NOCLDSTOP };

	sigaction(number, &action, NULL);
}

void catch_stop_signals(void)
{
	struct sigaction action = { .sa_sigaction = on_stop, .sa_flags = SA_RESTART | SA_SIGINFO };
	struct sigaction hangup;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* Under nohup, it stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	/* After a stop, the kernel would sleep on for all the time that was left before it. */
	catch_wake(SIGCONT);
}

bool stop_requested(void)
{
	return stops;
}

int wait_until(u64 deadline, struct pollfd *fds, size_t nr_fds)
{
	u64 left = deadline - min(deadline, now_ns());
	struct timespec timeout = { left / NSEC_PER_SEC, left % NSEC_PER_SEC };
	sigset_t all, before, asleep;
	int ready = -1;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	asleep = before;
	sigdelset(&asleep, SIGCHLD);
	if (!stops && !woken)
		ready = ppoll(fds, nr_fds, measured(deadline) ? &timeout : NULL, &asleep);
	woken = false;
	sigprocmask(SIG_SETMASK, &before, NULL);
	return ready;
}

pid_t command_start(char **argv)
{
	posix_spawnattr_t attributes;
	pid_t pid;

	catch_wake(SIGCHLD);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setschedpolicy(&attributes, SCHED_OTHER);
	posix_spawnattr_setflags(&attributes, boosted() ? POSIX_SPAWN_SETSCHEDULER : 0);
	errno = posix_spawnp(&pid, *argv, NULL, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	if (errno) {
		/* As in the shell. */
		command_status = W_EXITCODE(errno == ENOENT ? 127 : 126, 0);
		return fail("cannot run %s: %m", *argv);
	}
	running_pid = pid;
	if (missed_signal)
		kill(pid, missed_signal);
	return pid;
}

/* It is reaped only once no signal can be passed on to its pid. */
static void reap_command(int options)
{
	pid_t pid = running_pid;
	siginfo_t info = {};

	if (!pid || waitid(P_PID, pid, &info, WEXITED | WNOWAIT | options) || !info.si_pid)
		return;
	running_pid = 0;
	waitpid(pid, &command_status, 0);
}

int command_poll(void)
{
	reap_command(WNOHANG);
	return command_status;
}

int capture_command_status(void)
{
	if (running_pid)
		boost_end();
	reap_command(0);
	if (command_status < 0)
		return -1;
	if (WIFSIGNALED(command_status))
		return 128 + WTERMSIG(command_status);
	return WEXITSTATUS(command_status);
}
