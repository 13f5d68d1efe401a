// SPDX-License-Identifier: GPL-2.0
/*
 * usage: stall_meter FILE COMMAND...
 *
 * Runs COMMAND, and writes to FILE for how many milliseconds the host kept this
 * machine's CPUs waiting meanwhile. The exit status is the command's.
 */
#include <spawn.h>
#include <sys/wait.h>

#include "common.h"

int main(int argc, char **argv)
{
	FILE *file = argc > 2 ? fopen(argv[1], "we") : NULL;
	int status;
	pid_t pid;

	if (!file)
		die("usage: stall_meter FILE COMMAND...");
	/* A wait for swap is no stall. */
	must(mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT));
	watch_for_stalls();
	take_stalled_ns();
	errno = posix_spawnp(&pid, argv[2], NULL, NULL, argv + 2, environ);
	if (errno)
		die("%s: %m", argv[2]);
	must(waitpid(pid, &status, 0));
	fprintf(file, "%lld\n", take_stalled_ns() / MS);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
