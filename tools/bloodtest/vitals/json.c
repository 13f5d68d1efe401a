// SPDX-License-Identifier: GPL-2.0
/* The keys "vitals" and "kernel_errors". */
#include <math.h>

#include "core/json.h"
#include "vitals/vitals.h"

void json_vital(struct json *json, const struct vital *vital)
{
	const struct range *normal = &vital->normal;
	char label[VITAL_TEXT_SIZE];

	json_object(json, NULL);
	json_string(json, "name", vital->test->name);
	json_string(json, "subject", vital->subject);
	json_string(json, "label", vital_label(vital, label));
	json_double(json, "value", vital_measured(vital) ? vital->value : NAN);
	json_string(json, "unit", unit_name(vital->test->unit));
	json_double(json, "normal_below", normal->kind == RANGE_BELOW ? normal->limit : NAN);
	json_double(json, "normal_above", normal->kind == RANGE_ABOVE ? normal->limit : NAN);
	json_string(json, "status", vital_status_name(vital->status));
	json_string(json, "reason", vital->reason);
	json_end(json);
}

void json_vitals(struct json *json, const struct checkup *checkup)
{
	const struct vitals *vitals = vitals_of(checkup);

	json_array(json, "vitals");
	for (size_t i = 0; i < vitals->count; i++)
		json_vital(json, &vitals->list[i]);
	json_end(json);

	if (!vital_measured(vitals_find(vitals, TEST_KERNEL_ERRORS, NULL))) {
		json_null(json, "kernel_errors");
		return;
	}
	json_array(json, "kernel_errors");
	for (size_t i = 0; i < vitals->nr_errors; i++) {
		json_object(json, NULL);
		json_u64(json, "age_ns", vitals->errors[i].age_ns);
		json_string(json, "text", vitals->errors[i].text);
		json_end(json);
	}
	json_end(json);
}
