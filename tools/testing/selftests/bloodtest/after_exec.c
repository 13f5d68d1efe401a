// SPDX-License-Identifier: GPL-2.0
/* usage: after_exec MS. Uses that much CPU time, and stops itself; again when continued. */
#include <signal.h>

#include "common.h"

int main(int argc, char **argv)
{
	if (argc != 2)
		die("usage: after_exec MS");
	for (;;) {
		burn(atoi(argv[1]) * MS);
		raise(SIGSTOP);
	}
}
