// SPDX-License-Identifier: GPL-2.0
/* The formats text and json, which only ask each section or part in turn. */
#include "core/cli.h"
#include "core/format.h"
#include "core/json.h"
#include "core/text.h"

const struct format *format_find(const char *name)
{
	for_each_entry(format, format) {
		if (!strcmp(format->name, name))
			return format;
	}
	return NULL;
}

static int render_text(FILE *out, const struct checkup *checkup)
{
	struct text text;

	text_init(&text, out);
	for_each_entry(section, section)
		section->print(&text, checkup);
	return 0;
}

DEFINE_FORMAT(text_format) = { .order = 10, .name = "text", .render = render_text };

static void json_about(struct json *json, const struct checkup *checkup)
{
	const struct about *about = &checkup->about;

	json_string(json, "source", about->source);
	json_string(json, "source_reason", about->source_reason);
	json_string(json, "hostname", about->hostname);
	json_string(json, "release", about->release);
	json_string(json, "machine", about->machine);
	json_string(json, "tool_version", about->tool_version);
	json_u64(json, "realtime_ns", checkup->container->header.realtime_ns);
	json_u64(json, "window_ns", checkup->window_ns);
	json_u64(json, "asked_ns", about->asked_ns);
	json_bool(json, "ran_long", checkup->ran_long);
	json_string(json, "ended_by", about->ended_by);
	json_u64(json, "command_pid", about->command_pid ?: NOT_MEASURED);
	json_u64(json, "cost_ns", checkup->cost_ns);
	json_object(json, "scope");
	json_u64(json, "pid", about->scope_pid ?: NOT_MEASURED);
	json_string(json, "cgroup", about->scope_cgroup);
	json_end(json);
}

static int render_json(FILE *out, const struct checkup *checkup)
{
	struct json json = { .out = out };
	const struct dropped *dropped;
	size_t count;

	json_object(&json, NULL);
	json_about(&json, checkup);
	for_each_entry(part, part) {
		if (part->json)
			part->json(&json, checkup);
	}
	json_object(&json, "dropped");
	dropped = checkup_dropped(checkup, &count);
	for (size_t i = 0; i < count; i++)
		json_u64(&json, dropped[i].stream, dropped[i].count);
	json_end(&json);
	json_end(&json);
	return 0;
}

DEFINE_FORMAT(json_format) = { .order = 20, .name = "json", .render = render_json };

static int set_format(const char *name)
{
	const struct format *chosen = format_find(name);
	struct buffer names = {};

	if (settings.format && settings.format->hidden)
		return fail("--format cannot go with --%s", settings.format->name);
	if (chosen && !chosen->hidden) {
		settings.format = chosen;
		return 0;
	}
	for_each_entry(format, format) {
		if (format->hidden)
			continue;
		buffer_add(&names, ", ", names.size ? 2 : 0);
		buffer_add(&names, format->name, strlen(format->name));
	}
	fail("--format: there is no format \"%s\"; there are %s", name, names.data);
	buffer_free(&names);
	return -1;
}

static void list_formats(struct text *text, int indent)
{
	for_each_entry(format, format) {
		if (!format->hidden)
			text_wrap(text, indent, " %s", format->name);
	}
}

DEFINE_OPTION(format_option) = {
	.order = 130, .name = "format", .value = "FORMAT", .group = FOR_FORMAT,
	.help = "text by default; one of:", .more_help = list_formats, .set = set_format,
};
