/* SPDX-License-Identifier: GPL-2.0 */
/* What asking for a profile and asking for counters have in common. */
#ifndef BLOODTEST_REQUEST_H
#define BLOODTEST_REQUEST_H

#include "core/capture.h"
#include "events/event.h"

#define NEEDS_DEVICE	"it needs /dev/bloodtest, from a kernel with CONFIG_BLOODTEST"
#define NEEDS_PERF	"it needs a kernel with CONFIG_PERF_EVENTS"

/* Parses the event given to @option, or fails. */
int event_option(const char *option, const char *text, size_t length, struct event *event);
/* @event must outlive the request. */
void event_request(const struct event *event, struct bloodtest_event *request);
/* Call it after adding events to capture->start, or taking them out. */
void events_changed(struct capture *capture);

#endif
