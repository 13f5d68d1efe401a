// SPDX-License-Identifier: GPL-2.0
/* Finds the helpers that checkups have left stuck: they are no fault of the machine's. */
#include "capture/steps.h"
#include "lib/stuck_helpers.h"

void add_helpers(struct capture *capture, struct checkup *checkup)
{
	const struct accounts *accounts = checkup->accounts;
	bool any = false;

	for (size_t i = 0; i < accounts->nr_threads; i++) {
		const struct process *process = accounts->threads[i].process;

		if (accounts->threads[i].state != 'D' || strcmp(process->comm, HELPER_NAME) ||
		    !stuck_helper_adopt(process->pid))
			continue;
		container_put(checkup->container, &helper_layout,
			      &(struct helper_record){ process->pid, process->start_ns });
		any = true;
	}
	if (any)
		load_helpers(checkup, accounts);
}
