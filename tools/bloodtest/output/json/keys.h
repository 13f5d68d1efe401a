/* SPDX-License-Identifier: GPL-2.0 */
/* Each of these adds keys to the top object of --format json. */
#ifndef BLOODTEST_KEYS_H
#define BLOODTEST_KEYS_H

#include "lib/json.h"
#include "output/report.h"

void json_accounts(struct json *json, const struct report *report);
void json_profile(struct json *json, const struct report *report);
void json_counters(struct json *json, const struct report *report);
void json_stuck(struct json *json, const struct report *report);
void json_vitals(struct json *json, const struct report *report);
void json_findings(struct json *json, const struct report *report);

#endif
